// Python's `str`, `repr` and `json.dumps`.
import { floatText } from "../../json/stringify";
import { WholeFloat } from "../../json/value";
import { allowText, bounded, spend, spendOn } from "./budget";
import { typeError, unsupported } from "./errors";
import { dictEntries, isDict, Markup, Tuple, typeName, Undefined, unmarked, type Value, View } from "./values";

let spelled: Value[] | undefined;

/** Runs `action`, and gives each None, list and dict that it turned into text. */
export function spelledDuring(action: () => void): Value[] {
  const values: Value[] = [];
  spelled = values;
  try {
    action();
  } finally {
    spelled = undefined;
  }
  return values;
}

export function str(value: Value): string {
  if (typeof value === "string") return value;
  if (value instanceof Undefined) return "";
  if (value instanceof Markup) return value.text;
  if (typeof value === "object" && !(value instanceof WholeFloat)) spelled?.push(value);
  return repr(value);
}

function numberText(value: number | bigint | WholeFloat, nan: string, infinity: string): string {
  if (value instanceof WholeFloat) return floatText(value.value);
  if (typeof value === "bigint" || Number.isInteger(value)) return String(value);
  if (Number.isFinite(value)) return floatText(value);
  return Number.isNaN(value) ? nan : `${value < 0 ? "-" : ""}${infinity}`;
}

/** Joins without ever making a text past the budget. */
export function joinMapped<Item>(items: readonly Item[], text: (item: Item) => string, separator: string): string {
  let joined = "";
  for (let index = 0; index < items.length; index++) {
    joined += index === 0 ? text(items[index]) : separator + text(items[index]);
    allowText(joined.length);
  }
  spend(1 + (items.length >> 2));
  return joined;
}

export function repr(value: Value): string {
  if (typeof value === "string") return quote(value);
  if (typeof value === "boolean") return value ? "True" : "False";
  if (value === null) return "None";
  if (typeof value !== "object" || value instanceof WholeFloat) return numberText(value, "nan", "inf");
  if (value instanceof Tuple) return `(${joinMapped(value, repr, ", ")}${value.length === 1 ? "," : ""})`;
  if (Array.isArray(value)) return `[${joinMapped(value, repr, ", ")}]`;
  if (isDict(value)) return `{${joinMapped(dictEntries(value), ([key, item]) => `${repr(key)}: ${repr(item)}`, ", ")}}`;
  if (value instanceof Undefined) return "Undefined";
  if (value instanceof Markup) return `Markup(${quote(value.text)})`;
  if (value instanceof View && (value.bounds || value.typeName !== "range"))
    return `${value.typeName}(${value.bounds ?? repr(value.items)})`;
  // Python prints these with their address in memory, which differs from run to run.
  return unsupported(`a ${typeName(value)} as text`);
}

const NEEDS_ESCAPE = /(?! )[\\'\p{C}\p{Z}]/gu;
const SHORT_ESCAPES: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function hex(code: number, width: number): string {
  return code.toString(16).padStart(width, "0");
}

function quote(text: string): string {
  spendOn(text);
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(NEEDS_ESCAPE, (character) => {
    if (character === "'") return mark === "'" ? "\\'" : character;
    spend(1);
    const code = character.codePointAt(0) ?? 0;
    const numbered = code < 0x100 ? `\\x${hex(code, 2)}` : code < 0x10000 ? `\\u${hex(code, 4)}` : `\\U${hex(code, 8)}`;
    return SHORT_ESCAPES[character] ?? numbered;
  });
  return bounded(mark + escaped + mark);
}

const HTML_ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "'": "&#39;", '"': "&#34;" };

export function escapeHtml(value: Value): string {
  if (value instanceof Markup) return value.text;
  return bounded(str(value).replace(/[&<>'"]/g, (character) => HTML_ESCAPES[character]));
}

export interface JsonStyle {
  asciiOnly: boolean;
  indent: string | undefined;
  itemSeparator: string;
  keySeparator: string;
  sortEntries?: (entries: Value[][]) => Value[][];
}

/** Printable ASCII, less the quote and the backslash. To test for it is quicker than `JSON.stringify`. */
const PLAIN_IN_JSON = /^[ !#-[\]-~]*$/;

function jsonString(text: string, asciiOnly: boolean): string {
  spendOn(text);
  if (PLAIN_IN_JSON.test(text)) return `"${text}"`;
  const quoted = JSON.stringify(text);
  return asciiOnly ? quoted.replace(/[\x7f-\uffff]/g, (unit) => `\\u${hex(unit.charCodeAt(0), 4)}`) : quoted;
}

export function dumpJson(marked: Value, style: JsonStyle, margin = "\n"): string {
  const value = unmarked(marked);
  if (typeof value === "string") return jsonString(value, style.asciiOnly);
  if (typeof value === "boolean" || value === null) return String(value);
  if (typeof value !== "object" || value instanceof WholeFloat) return numberText(value, "NaN", "Infinity");
  const inner = style.indent === undefined ? "" : margin + style.indent;
  const separator = style.itemSeparator + inner;
  const wrap = (body: string): string => (body && inner ? inner + body + margin : body);
  if (Array.isArray(value)) return `[${wrap(joinMapped(value, (item) => dumpJson(item, style, inner), separator))}]`;
  if (!isDict(value)) return typeError(`Object of type ${typeName(value)} is not JSON serializable`);
  const entries = dictEntries(value);
  const entryText = ([key, item]: Value[]): string =>
    jsonString(String(key), style.asciiOnly) + style.keySeparator + dumpJson(item, style, inner);
  return `{${wrap(joinMapped(style.sortEntries?.(entries) ?? entries, entryText, separator))}}`;
}
