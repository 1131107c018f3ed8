// Jinja's tests: `x is defined`.
import { remainder } from "./arithmetic";
import { comparisons, equal } from "./compare";
import { str } from "./print";
import { isLower, isUpper } from "./strings";
import {
  type Builtin,
  builtin,
  Callable,
  isDict,
  isFloat,
  isInt,
  isIterable,
  Loop,
  Markup,
  numeric,
  Undefined,
  unmarked,
  type Value,
  View,
} from "./values";

const ALIASES: Record<string, string[]> = {
  "==": ["eq", "equalto"],
  "!=": ["ne"],
  "<": ["lt", "lessthan"],
  "<=": ["le"],
  ">": ["gt", "greaterthan"],
  ">=": ["ge"],
  in: [],
};

function isSequence(value: Value): boolean {
  if (value instanceof View) return value.typeName === "range";
  return typeof unmarked(value) === "string" || Array.isArray(value) || isDict(value) || value instanceof Undefined;
}

/** Those that take no argument, which the compiler calls directly. */
export const plainPredicates = new Map<string, (value: Value) => boolean>([
  ["defined", (value) => !(value instanceof Undefined)],
  ["undefined", (value) => value instanceof Undefined],
  ["none", (value) => value === null],
  ["boolean", (value) => typeof value === "boolean"],
  ["true", (value) => value === true],
  ["false", (value) => value === false],
  ["integer", (value) => isInt(value) && typeof value !== "boolean"],
  ["float", isFloat],
  ["number", (value) => numeric(value) !== undefined],
  ["string", (value) => typeof value === "string" || value instanceof Markup],
  ["escaped", (value) => value instanceof Markup],
  ["mapping", isDict],
  ["iterable", isIterable],
  ["sequence", isSequence],
  ["callable", (value) => value instanceof Callable || value instanceof Undefined || value instanceof Loop],
  ["odd", (value) => equal(remainder(value, 2), 1)],
  ["even", (value) => equal(remainder(value, 2), 0)],
  ["lower", (value) => isLower(str(value))],
  ["upper", (value) => isUpper(str(value))],
]);

export const predicates = new Map<string, Builtin>([
  ...[...plainPredicates].map(([name, predicate]) => builtin(`${name}()`, predicate)),
  ...[...comparisons].flatMap(([symbol, compare]) =>
    symbol in ALIASES ? [symbol, ...ALIASES[symbol]].map((name) => builtin(`${name}(other)`, compare)) : [],
  ),
  builtin("divisibleby(num)", (value, divisor) => equal(remainder(value, divisor), 0)),
  builtin("sameas(other)", (value, other) => value === other),
]);
