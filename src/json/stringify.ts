import { Bytes, entriesOf, type Json, WholeFloat } from "./value";

/** Python's `repr` of a finite float: `20.0`, `1e-07`, `1e+16`. */
export function floatText(value: number): string {
  const [digits, exponentText] = value.toExponential().split("e");
  const exponent = Number(exponentText);
  if (exponent < -4 || exponent >= 16) {
    return `${digits}e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
  }
  if (Object.is(value, -0)) return "-0.0";
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

/** JSON that `parseJson` and Python read back as the same value: compact, or indented as `json.dumps` indents. */
export function stringifyJson(value: Json, indent = 0): string {
  return write(value, " ".repeat(indent), "\n");
}

function write(value: Json, step: string, margin: string): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "number")
    return Number.isInteger(value) || !Number.isFinite(value) ? String(value) : floatText(value);
  if (typeof value !== "object" || value === null) return String(value);
  if (value instanceof WholeFloat) return floatText(value.value);
  if (value instanceof Bytes) return `"${value.toJSON()}"`;
  const inner = step && margin + step;
  const isList = Array.isArray(value);
  const items = isList
    ? value.map((item) => write(item, step, inner))
    : entriesOf(value).map(([key, item]) => `${JSON.stringify(key)}:${step && " "}${write(item, step, inner)}`);
  const body = step && items.length > 0 ? inner + items.join(`,${inner}`) + margin : items.join(",");
  return isList ? `[${body}]` : `{${body}}`;
}
