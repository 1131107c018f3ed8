// Python's `%` and `str.format`, for the conversions that have a use in a prompt. Any other is refused.
import { allowText, bounded, spendOn } from "./budget";
import { raise, typeError, unsupported } from "./errors";
import { repr, str } from "./print";
import {
  codePoints,
  isDict,
  isFloat,
  isInt,
  type Keywords,
  lookUp,
  numeric,
  Tuple,
  typeName,
  type Value,
} from "./values";

/** As `toFixed`, but a tie goes to the even digit, as in Python. */
export function fixed(value: number, digits: number): string {
  if (!(Math.abs(value) < 1e21) || digits > 20) unsupported(`${value} with ${digits} fixed decimals`);
  const exact = value.toFixed(100);
  const end = exact.indexOf(".") + 1 + digits;
  const down = exact.slice(0, digits === 0 ? end - 1 : end);
  return /^50*$/.test(exact.slice(end)) && /[02468]$/.test(down) ? down : value.toFixed(digits);
}

export function pad(text: string, width: number, align: string, fill = " "): string {
  const missing = width - codePoints(text).length;
  if (missing <= 0) return text;
  allowText(width);
  if (align === "=") return text.replace(/^[+-]?/, (sign) => sign + fill.repeat(missing));
  const before = align === "<" ? 0 : align === ">" ? missing : missing >> 1;
  return fill.repeat(before) + text + fill.repeat(missing - before);
}

function truncate(text: string, precision: string | undefined): string {
  return precision === undefined ? text : Array.from(text).slice(0, Number(precision)).join("");
}

function convert(value: Value, kind: string, precision: string | undefined): string {
  if (kind === "s" || kind === "r") return truncate(kind === "s" ? str(value) : repr(value), precision);
  const number = numeric(value);
  if (kind === "f")
    return fixed(Number(number ?? typeError(`must be real number, not ${typeName(value)}`)), Number(precision ?? 6));
  if (!/[dix]/.test(kind) || precision !== undefined) unsupported(`the format "${kind}"`);
  if (number === undefined) typeError(`%${kind} format: a real number is required, not ${typeName(value)}`);
  return (typeof number === "bigint" ? number : BigInt(Math.trunc(number))).toString(kind === "x" ? 16 : 10);
}

export function percentFormat(format: string, operand: Value): string {
  spendOn(format);
  const args = operand instanceof Tuple ? operand : [operand];
  let next = 0;
  let length = 0;
  const text = format.replace(
    /%(?:\(([^)]*)\))?([-0]*)(\d*)(?:\.(\d+))?(.?)/gs,
    (_, key, flags, width, precision, kind) => {
      if (kind === "%") return "%";
      if (kind === "") raise("ValueError", "incomplete format");
      if (key !== undefined && !isDict(operand)) typeError("format requires a mapping");
      const value = key !== undefined && isDict(operand) ? lookUp(operand, key) : args[next++];
      if (value === undefined)
        return key === undefined ? typeError("not enough arguments for format string") : raise("KeyError", repr(key));
      const zeros = flags.includes("0") && !flags.includes("-") && !"sr".includes(kind);
      const piece = pad(
        convert(value, kind, precision),
        Number(width),
        flags.includes("-") ? "<" : zeros ? "=" : ">",
        zeros ? "0" : " ",
      );
      length += piece.length;
      allowText(length);
      return piece;
    },
  );
  const takesKeys = isDict(operand) || typeName(operand) === "list" || typeName(operand) === "Undefined";
  if (next < args.length && !takesKeys) typeError("not all arguments converted during string formatting");
  return bounded(text);
}

function applySpec(value: Value, spec: string): string {
  if (spec === "") return str(value);
  const match = /^(?:(.)?([<>^]))?(0)?(\d*)(,)?(?:\.(\d+))?([sdf])?$/su.exec(spec);
  if (!match) return unsupported(`the format "${spec}"`);
  const [, fill, align, zero, width, comma, precision, given] = match;
  const kind = given ?? (typeof value === "string" ? "s" : "d");
  const fits = kind === "s" ? typeof value === "string" && !comma : isInt(value) || (kind === "f" && isFloat(value));
  if (!fits || (zero && (comma || kind === "s"))) unsupported(`the format "${spec}" on a ${typeName(value)}`);
  let text = convert(value, kind, precision);
  if (comma) text = text.replace(/\d+/, (digits) => BigInt(digits).toLocaleString("en"));
  return pad(text, Number(width), align ?? (zero ? "=" : kind === "s" ? "<" : ">"), fill ?? zero ?? " ");
}

export function braceFormat(format: string, args: Value[], keywords: Keywords): string {
  let next = 0;
  let length = 0;
  return format.replace(/\{\{|\}\}|\{(\w*)(?:!([rs]))?(?::([^{}]*))?\}|[{}]/g, (whole, name, conversion, spec = "") => {
    if (whole === "{{" || whole === "}}") return whole[0];
    if (name === undefined) return unsupported(`the format string ${repr(format)}`);
    const isPositional = /^\d*$/.test(name);
    const value = isPositional ? args[name === "" ? next++ : Number(name)] : keywords?.get(name);
    if (value === undefined)
      return isPositional ? raise("IndexError", "tuple index out of range") : raise("KeyError", repr(name));
    const piece = applySpec(conversion ? convert(value, conversion, undefined) : value, spec);
    length += piece.length;
    allowText(length);
    return piece;
  });
}
