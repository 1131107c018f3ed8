// Jinja's filters, with transformers' own `tojson`.
import { float } from "../../json/value";
import { item, missing, ownAttribute } from "./access";
import { add, narrow, signed } from "./arithmetic";
import { allowText, bounded, spend, spendOn } from "./budget";
import { equal, order } from "./compare";
import { raise, typeError, unsupported } from "./errors";
import { fixed, percentFormat } from "./format";
import { predicates } from "./predicates";
import { dumpJson, escapeHtml, type JsonStyle, joinMapped, repr, str } from "./print";
import { capitalize, center, replace, SPACE, splitLines, strip } from "./strings";
import {
  type Builtin,
  builtin,
  codePoints,
  dictEntries,
  dictOf,
  integer,
  isDict,
  isFloat,
  isInt,
  itemsOf,
  iterate,
  Lazy,
  Markup,
  numeric,
  sizeOf,
  storedKey,
  truthy,
  tuple,
  typeName,
  Undefined,
  unmarked,
  type Value,
} from "./values";

type Reader = (value: Value) => Value;

/** Reads a dotted path such as `function.name`. */
function pathReader(path: Value, fallback: Value = null): Reader {
  if (path === null) return (value) => value;
  const keys =
    typeof path === "string" ? path.split(".").map((key) => (/^\d+$/.test(key) ? Number(key) : key)) : [path];
  return (value) =>
    keys.reduce((owner: Value, key) => {
      const found = item(owner, key);
      return fallback !== null && found instanceof Undefined ? fallback : found;
    }, value);
}

function keyReader(path: Value, caseSensitive: Value): Reader {
  const read = pathReader(path);
  return (value) => {
    const key = unmarked(read(value));
    return typeof key === "string" && !truthy(caseSensitive) ? key.toLowerCase() : key;
  };
}

function sorted<Item extends Value>(items: Item[], key: (item: Item) => Value, reverse: Value = false): Item[] {
  const keyed = items.map((value) => ({ value, key: key(value) }));
  keyed.sort((a, b) => {
    spend(1);
    return truthy(reverse) ? order(b.key, a.key) : order(a.key, b.key);
  });
  return keyed.map(({ value }) => value);
}

function extreme(name: string, sign: number): [string, Builtin] {
  return builtin(`${name}(case_sensitive?, attribute?)`, (value, caseSensitive = false, attribute = null) => {
    const items = itemsOf(value);
    if (items.length === 0) return new Undefined(() => "No aggregated item, sequence was empty.");
    const key = keyReader(attribute, caseSensitive);
    return items.reduce((best, next) => (order(key(next), key(best), sign > 0 ? ">" : "<") * sign > 0 ? next : best));
  });
}

function lookUpByName(table: Map<string, Builtin>, kind: string, name: Value): Builtin {
  return table.get(str(name)) ?? raise("TemplateRuntimeError", `No ${kind} named ${repr(name)}.`);
}

function selector(wanted: boolean, byAttribute: boolean): Builtin {
  return (value, args, keywords) => {
    function* select(): Generator<Value> {
      if (!truthy(value)) return;
      if (byAttribute && args.length === 0) raise("FilterArgumentError", "Missing parameter for attribute name");
      const read = pathReader(byAttribute ? args[0] : null);
      const [name, ...rest] = byAttribute ? args.slice(1) : args;
      for (const candidate of iterate(value)) {
        spend(1);
        const subject = read(candidate);
        const verdict = name === undefined ? subject : lookUpByName(predicates, "test", name)(subject, rest, keywords);
        if (truthy(verdict) === wanted) yield candidate;
      }
    }
    return new Lazy(select());
  };
}

const map: Builtin = (value, args, keywords) => {
  function* mapped(): Generator<Value> {
    if (!truthy(value)) return;
    const attribute = args.length === 0 ? keywords?.get("attribute") : undefined;
    if (attribute === undefined && args.length === 0) raise("FilterArgumentError", "map requires a filter argument");
    const read: Reader =
      attribute === undefined
        ? (subject) => lookUpByName(filters, "filter", args[0])(subject, args.slice(1), keywords)
        : pathReader(attribute, keywords?.get("default"));
    for (const subject of iterate(value)) {
      spend(1 + ((typeof subject === "string" ? subject.length : 0) >> 6));
      yield read(subject);
    }
  }
  return new Lazy(mapped());
};

function* unique(value: Value, key: Reader): Generator<Value> {
  const seen = new Set<string>();
  for (const candidate of iterate(value)) {
    const identity = storedKey(key(candidate)) ?? repr(key(candidate));
    if (!seen.has(identity)) yield candidate;
    seen.add(identity);
  }
}

function* pairs(value: Value): Generator<Value> {
  if (isDict(value)) yield* dictEntries(value).map(tuple);
  else if (!(value instanceof Undefined)) typeError("Can only get item pairs from a mapping.");
}

function* batches(value: Value, size: number, filler: Value): Generator<Value> {
  if (size < 1 || size > 1e5) unsupported(`batches of ${size}`);
  const items = itemsOf(value);
  for (let start = 0; start < items.length; start += size) {
    const batch = items.slice(start, start + size);
    yield filler === null ? batch : batch.concat(new Array(size - batch.length).fill(filler));
  }
}

function spaces(width: Value): string {
  if (typeof width === "string") return width;
  allowText(integer(width));
  return " ".repeat(Math.max(integer(width), 0));
}

/** A frozen value, such as the tools that rows share, is written once for each way of writing it. */
const writtenAsJson = new WeakMap<object, { way: string; text: string }>();

/** A text that was joined from many pieces would be walked piece by piece in every rendering. */
const flat = (text: string): string => structuredClone(text);

function toJson(
  value: Value,
  ascii: Value = false,
  indent: Value = null,
  separators: Value = null,
  sort: Value = false,
): Value {
  const [itemSeparator, keySeparator] =
    separators === null ? [indent === null ? ", " : ",", ": "] : itemsOf(separators).map(str);
  const style: JsonStyle = {
    asciiOnly: truthy(ascii),
    indent: indent === null ? undefined : spaces(indent),
    itemSeparator,
    keySeparator,
    sortEntries: truthy(sort) ? (entries) => sorted(entries, ([key]) => key) : undefined,
  };
  if (typeof value !== "object" || value === null || !Object.isFrozen(value)) return bounded(dumpJson(value, style));
  const way = JSON.stringify([style, truthy(sort)]);
  let written = writtenAsJson.get(value);
  if (written?.way !== way) {
    written = { way, text: flat(dumpJson(value, style)) };
    writtenAsJson.set(value, written);
  }
  spendOn(written.text);
  return bounded(written.text);
}

function indent(value: Value, width: Value = 4, first: Value = false, blank: Value = false): Value {
  const margin = spaces(width);
  const lines = splitLines(str(typeof unmarked(value) === "string" ? `${str(value)}\n` : add(value, "\n")), false);
  const indented = lines.map((line, index) =>
    (index === 0 ? truthy(first) : line || truthy(blank)) ? margin + line : line,
  );
  const text = joinMapped(indented, str, "\n");
  return value instanceof Markup ? new Markup(text) : text;
}

function parseFloatText(text: string): number | undefined {
  const bare = strip(text, "both").replace(/(?<=\d)_(?=\d)/g, "");
  if (/^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i.test(bare)) return Number(bare);
  if (/^[+-]?(?:inf|infinity|nan)$/i.test(bare))
    return /nan/i.test(bare) ? NaN : bare[0] === "-" ? -Infinity : Infinity;
  return /^\P{ASCII}+$/u.test(bare) && /^\p{Nd}+$/u.test(bare)
    ? unsupported("digits outside ASCII as a number")
    : undefined;
}

function asNumber(marked: Value): number | bigint | undefined {
  const value = unmarked(marked);
  if (value instanceof Undefined) value.fail();
  if (typeof value !== "string") return numeric(value);
  return /^[+-]?\d{1,4300}$/.test(value) ? BigInt(value) : parseFloatText(value);
}

function toInt(value: Value, fallback: Value = 0, base: Value = 10): Value {
  if (base !== 10) unsupported("|int with a base");
  const number = asNumber(value);
  if (typeof number === "bigint") return narrow(number);
  return number !== undefined && Number.isFinite(number) ? narrow(BigInt(Math.trunc(number))) : fallback;
}

function round(value: Value, precision: Value = 0, method: Value = "common"): Value {
  const number = Number(numeric(value) ?? typeError(`type ${typeName(value)} doesn't define __round__ method`));
  const digits = integer(precision);
  if (method === "ceil" || method === "floor") return float(Math[method](number * 10 ** digits) / 10 ** digits + 0);
  if (method !== "common") raise("FilterArgumentError", "method must be common, ceil or floor");
  if (digits < 0) unsupported("|round with a negative precision");
  return isFloat(value) ? float(Number(fixed(number, digits))) : signed("+", value);
}

function truncate(
  value: Value,
  length: Value = 255,
  kill: Value = false,
  end: Value = "...",
  leeway: Value = null,
): Value {
  if (lengthOf(value) <= integer(length) + integer(leeway ?? 5)) return value;
  if (typeof value !== "string") unsupported(`|truncate on a ${typeName(value)}`);
  const kept = itemsOf(codePoints(value))
    .slice(0, integer(length) - lengthOf(end))
    .join("");
  return (truthy(kill) || !kept.includes(" ") ? kept : kept.slice(0, kept.lastIndexOf(" "))) + str(end);
}

function lengthOf(value: Value): number {
  return sizeOf(value) ?? typeError(`object of type '${typeName(value)}' has no len()`);
}

function onText(signature: string, change: (text: string, ...args: Value[]) => string): [string, Builtin] {
  return builtin(signature, (value, ...args) => {
    const text = bounded(change(str(value), ...args));
    return value instanceof Markup ? new Markup(text) : text;
  });
}

function orDefault(value: Value, fallback: Value = "", ifFalse: Value = false): Value {
  return value instanceof Undefined || (truthy(ifFalse) && !truthy(value)) ? fallback : value;
}

const TITLE_WORD = new RegExp(`([^-({[<${SPACE}])([^-({[<${SPACE}]*)`, "gu");

export const filters: Map<string, Builtin> = new Map([
  onText("trim(chars?)", (text, chars) => strip(text, "both", chars)),
  onText("string()", (text) => text),
  onText("upper()", (text) => text.toUpperCase()),
  onText("lower()", (text) => text.toLowerCase()),
  onText("capitalize()", capitalize),
  onText("center(width?)", (text, width = 80) => center(text, integer(width))),
  builtin("title()", (value) =>
    str(value).replace(TITLE_WORD, (_, first, rest) => first.toUpperCase() + rest.toLowerCase()),
  ),
  builtin("replace(old, new, count?)", (value, old, replacement, count = null) =>
    replace(str(value), str(old), str(replacement), integer(count ?? -1)),
  ),
  builtin("wordcount()", (value) => str(value).match(/[\p{L}\p{N}_]+/gu)?.length ?? 0),
  builtin("indent(width?, first?, blank?)", indent),
  builtin("truncate(length?, killwords?, end?, leeway?)", truncate),
  ["format", (value, args, keywords) => percentFormat(str(value), keywords ? dictOf([...keywords]) : tuple(args))],
  builtin("tojson(ensure_ascii?, indent?, separators?, sort_keys?)", toJson),
  builtin("safe()", (value) => new Markup(str(value))),
  ...["escape()", "e()"].map((signature) => builtin(signature, (value) => new Markup(escapeHtml(value)))),
  ...["default", "d"].map((name) => builtin(`${name}(default_value?, boolean?)`, orDefault)),
  ...["length()", "count()"].map((signature) => builtin(signature, lengthOf)),
  builtin("int(default?, base?)", toInt),
  builtin("float(default?)", (value, fallback = float(0)) => {
    const number = asNumber(value);
    return number === undefined ? fallback : float(Number(number));
  }),
  builtin("abs()", (value) =>
    isInt(value) || isFloat(value)
      ? signed(order(value, 0) < 0 ? "-" : "+", value)
      : typeError(`bad operand type for abs(): '${typeName(value)}'`),
  ),
  builtin("round(precision?, method?)", round),
  builtin("list()", (value) => [...itemsOf(value)]),
  builtin("items()", (value) => new Lazy(pairs(value))),
  builtin("first()", (value) => {
    const first = iterate(value).next();
    return first.done ? new Undefined(() => "No first item, sequence was empty.") : first.value;
  }),
  builtin("last()", (value) => {
    if (sizeOf(value) === undefined) typeError(`'${typeName(value)}' object is not reversible`);
    const items = itemsOf(value);
    return items.length > 0 ? items[items.length - 1] : new Undefined(() => "No last item, sequence was empty.");
  }),
  builtin("reverse()", (value) => {
    const items = itemsOf(value).toReversed();
    return typeof value === "string" ? items.join("") : value instanceof Lazy ? items : new Lazy(items.values());
  }),
  builtin("join(d?, attribute?)", (value, separator = "", attribute = null) =>
    joinMapped(itemsOf(value).map(pathReader(attribute)), str, str(separator)),
  ),
  builtin("sum(attribute?, start?)", (value, attribute = null, start = 0) =>
    itemsOf(value).map(pathReader(attribute)).reduce(add, start),
  ),
  extreme("max", 1),
  extreme("min", -1),
  builtin("sort(reverse?, case_sensitive?, attribute?)", (value, reverse, caseSensitive = false, attribute = null) => {
    const keys = (typeof attribute === "string" ? attribute.split(",") : [attribute]).map((path) =>
      keyReader(path, caseSensitive),
    );
    return sorted(itemsOf(value), (subject) => keys.map((key) => key(subject)), reverse);
  }),
  builtin("dictsort(case_sensitive?, by?, reverse?)", (value, caseSensitive = false, by = "key", reverse) => {
    if (value instanceof Undefined) value.fail();
    if (!isDict(value)) raise("AttributeError", `'${typeName(value)}' object has no attribute 'items'`);
    return sorted(dictEntries(value).map(tuple), keyReader(equal(by, "value") ? 1 : 0, caseSensitive), reverse);
  }),
  builtin(
    "unique(case_sensitive?, attribute?)",
    (value, caseSensitive = false, attribute = null) => new Lazy(unique(value, keyReader(attribute, caseSensitive))),
  ),
  builtin(
    "batch(linecount, fill_with?)",
    (value, size, filler = null) => new Lazy(batches(value, integer(size), filler)),
  ),
  builtin("attr(name)", (value, name) => {
    const found = ownAttribute(value, str(name));
    return found === undefined ? missing(value, name) : found;
  }),
  ["map", map],
  ["select", selector(true, false)],
  ["reject", selector(false, false)],
  ["selectattr", selector(true, true)],
  ["rejectattr", selector(false, true)],
  ..."filesizeformat forceescape groupby pprint random slice striptags urlencode urlize wordwrap xmlattr"
    .split(" ")
    .map((name): [string, Builtin] => [name, () => unsupported(`the filter |${name}`)]),
]);
