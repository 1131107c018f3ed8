// The methods of Python's `str`.
import { allowList, allowText, spendOn } from "./budget";
import { raise, typeError, unsupported } from "./errors";
import { braceFormat, pad } from "./format";
import { joinMapped } from "./print";
import {
  type Builtin,
  builtin,
  codePoints,
  integer,
  itemsOf,
  Tuple,
  truthy,
  tuple,
  typeName,
  unmarked,
  type Value,
} from "./values";

/** Python's white space. JavaScript's has U+FEFF, and lacks U+001C to U+001F and U+0085. */
export const SPACE = "\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000";
const ONE_SPACE = new RegExp(`[${SPACE}]`);
const LINE_BREAK = new RegExp(`(\\r\\n|[${"\\n-\\r\\x1c-\\x1e\\x85\\u2028\\u2029"}])`);

function isSpace(text: string, index: number): boolean {
  const code = text.charCodeAt(index);
  return (code <= 32 || code >= 0x85) && ONE_SPACE.test(text[index]);
}

export function strip(text: string, sides: "left" | "right" | "both", characters: Value = null): string {
  const set = unmarked(characters);
  if (set !== null && typeof set !== "string")
    typeError(`${sides === "both" ? "" : sides[0]}strip arg must be None or str`);
  const units = set !== null && typeof codePoints(set) !== "string" ? Array.from(text) : text;
  const isStripped = (index: number): boolean => {
    if (set === null) return isSpace(text, index);
    spendOn(set);
    return set.includes(units[index]);
  };
  let start = 0;
  let end = units.length;
  if (sides !== "right") while (start < end && isStripped(start)) start++;
  if (sides !== "left") while (end > start && isStripped(end - 1)) end--;
  return joined(units.slice(start, end));
}

export function joined(units: string | string[]): string {
  return typeof units === "string" ? units : units.join("");
}

function text(marked: Value, prefix = ""): string {
  const value = unmarked(marked);
  return typeof value === "string"
    ? value
    : typeError(`${prefix}must be str, not ${prefix && value === null ? "None" : typeName(value)}`);
}

function pieces(subject: string, separator: string | RegExp): string[] {
  const parts = subject.split(separator, 2 ** 23);
  allowList(parts.length);
  return parts;
}

function splitOnSpace(subject: string, limit: number, fromRight: boolean): string[] {
  const parts = pieces(subject, new RegExp(`([${SPACE}]+)`));
  if (fromRight) parts.reverse();
  const words: string[] = [];
  for (let index = 0; index < parts.length; index += 2) {
    if (parts[index] === "") continue;
    if (words.length === limit) {
      words.push((fromRight ? parts.slice(index).reverse() : parts.slice(index)).join(""));
      break;
    }
    words.push(parts[index]);
  }
  return fromRight ? words.reverse() : words;
}

function split(subject: string, given: Value, limit: number, fromRight: boolean): string[] {
  const separator = unmarked(given);
  if (separator === null) return splitOnSpace(subject, limit, fromRight);
  if (typeof separator !== "string") typeError(`must be str or None, not ${typeName(separator)}`);
  if (separator === "") raise("ValueError", "empty separator");
  if (fromRight) {
    const reverse = (part: string): string => pieces(part, "").reverse().join("");
    return split(reverse(subject), reverse(separator), limit, false).map(reverse).reverse();
  }
  const parts = pieces(subject, separator);
  return limit < 0 || parts.length <= limit + 1
    ? parts
    : [...parts.slice(0, limit), parts.slice(limit).join(separator)];
}

export function splitLines(subject: string, keepEnds: boolean): string[] {
  const parts = pieces(subject, LINE_BREAK);
  const lines: string[] = [];
  for (let index = 0; index < parts.length - 1; index += 2)
    lines.push(parts[index] + (keepEnds ? parts[index + 1] : ""));
  if (parts.at(-1)) lines.push(parts[parts.length - 1]);
  return lines;
}

export function replace(subject: string, old: string, replacement: string, limit: number): string {
  const parts = old === "" ? ["", ...(itemsOf(subject) as string[]), ""] : pieces(subject, old);
  const count = limit < 0 ? parts.length - 1 : Math.min(limit, parts.length - 1);
  allowText(subject.length + count * (replacement.length - old.length));
  const rest = parts.splice(count + 1);
  return parts.join(replacement) + (rest.length > 0 ? old + rest.join(old) : "");
}

/** The part between Python's optional `start` and `end`, and the code points before it. */
function window(subject: string, start: Value = null, end: Value = null): { part: string; offset: number } {
  if (start === null && end === null) return { part: subject, offset: 0 };
  const units = codePoints(subject);
  const first = start === null ? 0 : integer(start);
  const offset = first < 0 ? Math.max(units.length + first, 0) : first;
  return { part: joined(units.slice(offset, end === null ? undefined : integer(end))), offset };
}

function finder(name: string, method: "indexOf" | "lastIndexOf"): [string, Builtin<string>] {
  return builtin<string>(`${name}(sub, start?, end?)`, (subject, sub, start, end) => {
    const { part, offset } = window(subject, start, end);
    const index = part[method](text(sub));
    if (index >= 0) return offset + codePoints(part.slice(0, index)).length;
    return name.endsWith("find") ? -1 : raise("ValueError", "substring not found");
  });
}

function affixTest(name: string, method: "startsWith" | "endsWith"): [string, Builtin<string>] {
  return builtin<string>(`${name}(affix, start?, end?)`, (subject, marked, start, end) => {
    const { part } = window(subject, start, end);
    const affix = unmarked(marked);
    if (typeof affix === "string") return part[method](affix);
    if (affix instanceof Tuple) return affix.some((item) => part[method](text(item)));
    return typeError(`${name} first arg must be str or a tuple of str, not ${typeName(affix)}`);
  });
}

function partition(subject: string, separator: Value, fromRight: boolean): Value {
  const [first, second] = split(subject, text(separator), 1, fromRight);
  return tuple(second !== undefined ? [first, separator, second] : fromRight ? ["", "", first] : [first, "", ""]);
}

export function capitalize(subject: string): string {
  const [first = ""] = subject;
  const upper = first.toUpperCase();
  // Title case differs from upper case for ligatures, digraphs and Georgian.
  if (upper.length > first.length || /[\u01c4-\u01cc\u01f1-\u01f3\u10d0-\u10ff]/.test(first))
    unsupported(`the title case of "${first}"`);
  return upper + subject.toLowerCase().slice(first.toLowerCase().length);
}

export function center(subject: string, width: number, fill = " "): string {
  const length = codePoints(subject).length;
  const missing = Math.max(width - length, 0);
  return pad(pad(subject, length + (missing >> 1) + (missing & width & 1), ">", fill), width, "<", fill);
}

export const isLower = (subject: string): boolean =>
  /\p{Lowercase}/u.test(subject) && !/[\p{Uppercase}\p{Lt}]/u.test(subject);
export const isUpper = (subject: string): boolean =>
  /\p{Uppercase}/u.test(subject) && !/[\p{Lowercase}\p{Lt}]/u.test(subject);

const method = builtin<string>;
const classTest = (name: string, outside: RegExp): [string, Builtin<string>] =>
  method(`${name}()`, (subject) => subject !== "" && !outside.test(subject));

export const stringMethods = new Map<string, Builtin<string>>([
  method("strip(chars?)", (subject, chars) => strip(subject, "both", chars)),
  method("lstrip(chars?)", (subject, chars) => strip(subject, "left", chars)),
  method("rstrip(chars?)", (subject, chars) => strip(subject, "right", chars)),
  method("split(sep?, maxsplit?)", (subject, sep = null, limit = -1) => split(subject, sep, integer(limit), false)),
  method("rsplit(sep?, maxsplit?)", (subject, sep = null, limit = -1) => split(subject, sep, integer(limit), true)),
  method("splitlines(keepends?)", (subject, keepEnds = false) => splitLines(subject, truthy(keepEnds))),
  method("partition(sep)", (subject, sep) => partition(subject, sep, false)),
  method("rpartition(sep)", (subject, sep) => partition(subject, sep, true)),
  method("replace(old, new, count?)", (subject, old, replacement, count = -1) =>
    replace(subject, text(old, "replace() argument 1 "), text(replacement, "replace() argument 2 "), integer(count)),
  ),
  affixTest("startswith", "startsWith"),
  affixTest("endswith", "endsWith"),
  method("removeprefix(prefix)", (subject, prefix) =>
    subject.startsWith(text(prefix)) ? subject.slice(text(prefix).length) : subject,
  ),
  method("removesuffix(suffix)", (subject, suffix) =>
    subject.endsWith(text(suffix)) ? subject.slice(0, subject.length - text(suffix).length) : subject,
  ),
  finder("find", "indexOf"),
  finder("index", "indexOf"),
  finder("rfind", "lastIndexOf"),
  finder("rindex", "lastIndexOf"),
  method("count(sub, start?, end?)", (subject, sub, start, end) => {
    const { part } = window(subject, start, end);
    return text(sub) === "" ? codePoints(part).length + 1 : pieces(part, text(sub)).length - 1;
  }),
  method("join(iterable)", (subject, iterable) =>
    joinMapped(
      [...itemsOf(iterable).map(unmarked).entries()],
      ([index, item]) =>
        typeof item === "string"
          ? item
          : typeError(`sequence item ${index}: expected str instance, ${typeName(item)} found`),
      subject,
    ),
  ),
  method("upper()", (subject) => subject.toUpperCase()),
  method("lower()", (subject) => subject.toLowerCase()),
  method("capitalize()", capitalize),
  method("title()", (subject) => subject.replace(/\p{Cased}+/gu, capitalize)),
  method("center(width, fillchar?)", (subject, width, fill = " ") => center(subject, integer(width), text(fill))),
  method("ljust(width, fillchar?)", (subject, width, fill = " ") => pad(subject, integer(width), "<", text(fill))),
  method("rjust(width, fillchar?)", (subject, width, fill = " ") => pad(subject, integer(width), ">", text(fill))),
  method("zfill(width)", (subject, width) => pad(subject, integer(width), "=", "0")),
  method("islower()", isLower),
  method("isupper()", isUpper),
  classTest("isspace", new RegExp(`[^${SPACE}]`)),
  classTest("isalpha", /\P{L}/u),
  classTest("isalnum", /[^\p{L}\p{N}]/u),
  classTest("isdecimal", /\P{Nd}/u),
  classTest("isdigit", /[^\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨]/u),
  ["format", braceFormat],
  ..."casefold encode expandtabs format_map isascii isidentifier isnumeric isprintable istitle maketrans swapcase translate"
    .split(" ")
    .map((name): [string, Builtin<string>] => [name, () => unsupported(`the string method ${name}()`)]),
]);
