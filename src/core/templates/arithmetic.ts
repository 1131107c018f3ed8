// Python's arithmetic operators, on numbers, strings and lists.
import { float } from "../../json/value";
import { allowList, allowText, bounded, spend } from "./budget";
import { RUNAWAY, raise, typeError, unsupported } from "./errors";
import { percentFormat } from "./format";
import { escapeHtml, str } from "./print";
import { isInt, Markup, numeric, Tuple, tuple, typeName, Undefined, unmarked, type Value } from "./values";

type Operator = (a: Value, b: Value) => Value;

/** Python prints no integer of over 4,300 digits, so no template has a use for a longer one. */
const MAX_INTEGER_BITS = 14_300;
const INTEGER_LIMIT = 1n << BigInt(MAX_INTEGER_BITS);

function tooLarge(): never {
  return raise(RUNAWAY, "it made an integer of more than 4,300 digits");
}

export function narrow(value: bigint): number | bigint {
  if (value >= INTEGER_LIMIT || value <= -INTEGER_LIMIT) tooLarge();
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

function onNumbers(
  symbol: string,
  floats: (x: number, y: number, areInts: boolean) => number,
  integers?: (x: bigint, y: bigint) => bigint,
): Operator {
  return (a, b) => {
    const [x, y] = [numeric(a), numeric(b)];
    if (x === undefined || y === undefined) {
      if (a instanceof Undefined) a.fail();
      if (b instanceof Undefined) b.fail();
      return typeError(`unsupported operand type(s) for ${symbol}: '${typeName(a)}' and '${typeName(b)}'`);
    }
    const areInts = isInt(a) && isInt(b);
    const result = floats(Number(x), Number(y), areInts);
    if (!areInts || !integers) return float(result);
    const isExact = typeof x === "number" && typeof y === "number" && Number.isSafeInteger(result);
    // Adding zero turns -0 into Python's 0.
    return isExact ? result + 0 : narrow(integers(BigInt(x), BigInt(y)));
  };
}

function divisor(y: number, message: string): number {
  return y === 0 ? raise("ZeroDivisionError", message) : y;
}

function floatModulo(x: number, y: number): number {
  const rest = x % y;
  return rest === 0 ? (y < 0 ? -0 : 0) : rest < 0 !== y < 0 ? rest + y : rest;
}

const integerModulo = (x: bigint, y: bigint): bigint => ((x % y) + y) % y;
const addNumbers = onNumbers(
  "+",
  (x, y) => x + y,
  (x, y) => x + y,
);
const multiplyNumbers = onNumbers(
  "*",
  (x, y) => x * y,
  (x, y) => x * y,
);
const modulo = onNumbers(
  "%",
  (x, y, areInts) => floatModulo(x, divisor(y, areInts ? "integer modulo by zero" : "float modulo")),
  integerModulo,
);

function floatPower(x: number, y: number): number {
  if (y < 0) divisor(x, "0.0 cannot be raised to a negative power");
  // V8 and C round such a power differently.
  return Number.isInteger(y) ? x ** y : unsupported("a power with a fractional exponent");
}

const fractionalPower = onNumbers("** or pow()", floatPower);
const wholePower = onNumbers("** or pow()", floatPower, (x, y) =>
  Math.log2(Math.abs(Number(x))) * Number(y) > MAX_INTEGER_BITS ? tooLarge() : x ** y,
);

export function add(a: Value, b: Value): Value {
  if (typeof a === "string" && typeof b === "string") return bounded(a + b);
  const isList = Array.isArray(a);
  if (isList && Array.isArray(b) && a instanceof Tuple === b instanceof Tuple) {
    allowList(a.length + b.length);
    return a instanceof Tuple ? tuple(a.concat(b)) : a.concat(b);
  }
  const isText = typeof unmarked(a) === "string";
  if (isText && typeof unmarked(b) === "string") return new Markup(bounded(escapeHtml(a) + escapeHtml(b)));
  if ((isList || typeof a === "string") && !(b instanceof Undefined))
    typeError(`can only concatenate ${typeName(a)} (not "${typeName(b)}") to ${typeName(a)}`);
  return addNumbers(a, b);
}

function repeat(sequence: string | Value[], count: Value): Value {
  if (count instanceof Undefined) count.fail();
  if (!isInt(count)) typeError(`can't multiply sequence by non-int of type '${typeName(count)}'`);
  const times = sequence.length === 0 ? 0 : Math.max(Number(count), 0);
  const length = sequence.length * times;
  if (typeof sequence === "string") {
    allowText(length);
    spend(length >> 6);
    return sequence.repeat(times);
  }
  allowList(length);
  const items = Array.from({ length }, (_, index) => sequence[index % sequence.length]);
  return sequence instanceof Tuple ? tuple(items) : items;
}

function multiply(a: Value, b: Value): Value {
  if (a instanceof Markup || b instanceof Markup) unsupported("* on the result of |safe");
  if (typeof a === "string" || Array.isArray(a)) return repeat(a, b);
  return typeof b === "string" || Array.isArray(b) ? repeat(b, a) : multiplyNumbers(a, b);
}

export function remainder(a: Value, b: Value): Value {
  if (a instanceof Markup) unsupported("% on the result of |safe");
  return typeof a === "string" ? percentFormat(a, b) : modulo(a, b);
}

export const operators = new Map<string, Operator>([
  ["+", add],
  [
    "-",
    onNumbers(
      "-",
      (x, y) => x - y,
      (x, y) => x - y,
    ),
  ],
  ["*", multiply],
  ["/", onNumbers("/", (x, y, areInts) => x / divisor(y, areInts ? "division by zero" : "float division by zero"))],
  [
    "//",
    onNumbers(
      "//",
      (x, y, areInts) => {
        divisor(y, areInts ? "integer division or modulo by zero" : "float floor division by zero");
        return Math.round((x - floatModulo(x, y)) / y);
      },
      (x, y) => (x - integerModulo(x, y)) / y,
    ),
  ],
  ["%", remainder],
  ["**", (a, b) => ((numeric(b) ?? 0) < 0 ? fractionalPower(a, b) : wholePower(a, b))],
  ["~", (a, b) => bounded(str(a) + str(b))],
]);

export function signed(sign: string, value: Value): Value {
  if (value instanceof Undefined) value.fail();
  if (numeric(value) === undefined) typeError(`bad operand type for unary ${sign}: '${typeName(value)}'`);
  return multiplyNumbers(value, sign === "-" ? -1 : 1);
}
