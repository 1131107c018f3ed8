// Python's `==`, `<` and `in`.
import { spend, spendOn } from "./budget";
import { typeError } from "./errors";
import {
  dictEntries,
  isDict,
  isIterable,
  iterate,
  lookUp,
  Markup,
  numeric,
  Tuple,
  typeName,
  Undefined,
  unmarked,
  type Value,
  View,
} from "./values";

export function equal(a: Value, b: Value): boolean {
  if (typeof a === "string") {
    if (a.length > 4096) spendOn(a);
    return typeof b === "string" ? a === b : b instanceof Markup && a === b.text;
  }
  if (a === b) return true;
  const [x, y] = [numeric(a), numeric(b)];
  if (x !== undefined) return y !== undefined && x <= y && x >= y;
  spend(1);
  if (Array.isArray(a)) return sameKind(a, b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (isDict(a)) {
    if (!isDict(b)) return false;
    const entries = dictEntries(a);
    return entries.length === dictEntries(b).length && entries.every(([key, item]) => hasEqual(lookUp(b, key), item));
  }
  if (a instanceof Markup) return a.text === unmarked(b);
  if (a instanceof View && b instanceof View && a.typeName === b.typeName && a.typeName !== "dict_values") {
    if (a.typeName === "range") return equal(a.items, b.items);
    return a.items.length === b.items.length && a.items.every((item) => contains(b, item));
  }
  return a instanceof Undefined && b instanceof Undefined;
}

function hasEqual(found: Value | undefined, item: Value): boolean {
  return found !== undefined && equal(found, item);
}

function sameKind(a: Value[], b: Value): b is Value[] {
  return Array.isArray(b) && a instanceof Tuple === b instanceof Tuple;
}

/** Negative, zero or positive, and NaN for a NaN. `operator` is for the message. */
export function order(left: Value, right: Value, operator = "<"): number {
  const [a, b] = [unmarked(left), unmarked(right)];
  const [x, y] = [numeric(a), numeric(b)];
  if (x !== undefined && y !== undefined) return x < y ? -1 : x > y ? 1 : x <= y ? 0 : NaN;
  spendOn(a);
  if (typeof a === "string" && typeof b === "string") {
    let index = 0;
    while (index < a.length && a[index] === b[index]) index++;
    return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
  }
  if (Array.isArray(a) && sameKind(a, b)) {
    const index = a.findIndex((item, i) => i < b.length && !equal(item, b[i]));
    return index < 0 ? a.length - b.length : order(a[index], b[index], operator);
  }
  if (a instanceof Undefined) a.fail();
  if (b instanceof Undefined) b.fail();
  return typeError(`'${operator}' not supported between instances of '${typeName(a)}' and '${typeName(b)}'`);
}

function contains(marked: Value, item: Value): boolean {
  const container = unmarked(marked);
  spendOn(container);
  if (typeof container === "string") {
    const part = unmarked(item);
    if (typeof part !== "string") typeError(`'in <string>' requires string as left operand, not ${typeName(item)}`);
    return container.includes(part);
  }
  if (isDict(container)) return lookUp(container, item) !== undefined;
  if (Array.isArray(container)) return container.some((other) => equal(other, item));
  if (!isIterable(container)) typeError(`argument of type '${typeName(container)}' is not iterable`);
  for (const other of iterate(container)) if (equal(other, item)) return true;
  return false;
}

export const comparisons = new Map<string, (a: Value, b: Value) => boolean>([
  ["==", equal],
  ["!=", (a, b) => !equal(a, b)],
  ["<", (a, b) => order(a, b, "<") < 0],
  ["<=", (a, b) => order(a, b, "<=") <= 0],
  [">", (a, b) => order(a, b, ">") > 0],
  [">=", (a, b) => order(a, b, ">=") >= 0],
  ["in", (a, b) => contains(b, a)],
  ["not in", (a, b) => !contains(b, a)],
]);
