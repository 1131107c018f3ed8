// Python's values: those of JSON as `src/json` has them, and the few that only a template can make.
import { type JsonObject, keysOf, objectOf, WholeFloat } from "../../json/value";
import { allowList, spend } from "./budget";
import { raise, typeError, unsupported } from "./errors";

export type Value = null | boolean | string | number | bigint | WholeFloat | Value[] | Dict | Native;
export interface Dict {
  [key: string]: Value | undefined;
}
export type Keywords = ReadonlyMap<string, Value> | undefined;

/** A value that JSON does not have. A template sees none of its JavaScript properties. */
export abstract class Native {
  abstract get typeName(): string;
}

export class Undefined extends Native {
  /** The message is made only if the value is misused, which is rare. */
  constructor(
    private readonly describe: (owner: Value) => string,
    private readonly owner: Value = null,
    private readonly kind = "UndefinedError",
  ) {
    super();
  }
  get typeName(): string {
    return "Undefined";
  }
  fail(): never {
    return raise(this.kind, this.describe(this.owner));
  }
}

export function undefinedName(name: string): Undefined {
  return new Undefined(() => `'${name}' is undefined`);
}

export class Callable extends Native {
  constructor(
    readonly call: (args: Value[], keywords: Keywords) => Value,
    readonly typeName = "builtin_function_or_method",
  ) {
    super();
  }
}

export class Namespace extends Native {
  readonly attributes = new Map<string, Value>();
  get typeName(): string {
    return "TemplateNamespace";
  }
}

/** What `|safe` gives: a string that escapes any other that is added to it. */
export class Markup extends Native {
  constructor(readonly text: string) {
    super();
  }
  get typeName(): string {
    return "Markup";
  }
}

/** What `|map` and `|select` give: always true, with no length, and used up by one pass. */
export class Lazy extends Native {
  constructor(readonly iterator: Iterator<Value>) {
    super();
  }
  get typeName(): string {
    return "generator";
  }
}

/** A range, or a dict's keys, values or items. */
export class View extends Native {
  constructor(
    readonly typeName: "range" | "dict_keys" | "dict_values" | "dict_items",
    readonly items: Value[],
    readonly bounds?: string,
  ) {
    super();
  }
}

export class Loop extends Native {
  index = 0;
  lastChanged: Value[] | undefined;
  constructor(readonly items: Value[]) {
    super();
  }
  get typeName(): string {
    return "LoopContext";
  }
}

export class Tuple extends Array<Value> {
  static override get [Symbol.species](): ArrayConstructor {
    return Array;
  }
}

export function tuple(items: Value[]): Value[] {
  return Tuple.from(items);
}

export function isDict(value: Value | undefined): value is Dict {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

export function isInt(value: Value | undefined): value is number | bigint | boolean {
  return typeof value === "number" ? Number.isInteger(value) : typeof value === "bigint" || typeof value === "boolean";
}

export function isFloat(value: Value): value is number | WholeFloat {
  return typeof value === "number" ? !Number.isInteger(value) : value instanceof WholeFloat;
}

/** A number of any kind; in Python a bool is one too. */
export function numeric(value: Value): number | bigint | undefined {
  if (typeof value === "number" || typeof value === "bigint") return value;
  if (typeof value === "boolean") return Number(value);
  return value instanceof WholeFloat ? value.value : undefined;
}

export function integer(value: Value): number {
  return isInt(value) ? Number(value) : typeError(`'${typeName(value)}' object cannot be interpreted as an integer`);
}

export function unmarked(value: Value): Value {
  return value instanceof Markup ? value.text : value;
}

export function typeName(value: Value): string {
  if (typeof value === "string") return "str";
  if (typeof value === "boolean") return "bool";
  if (value === null) return "NoneType";
  if (Array.isArray(value)) return value instanceof Tuple ? "tuple" : "list";
  if (value instanceof Native) return value.typeName;
  return isInt(value) ? "int" : isFloat(value) ? "float" : "dict";
}

export function truthy(value: Value): boolean {
  if (typeof value === "boolean") return value;
  if (typeof value !== "object") return value !== "" && value !== 0;
  if (value === null || value instanceof Undefined) return false;
  if (value instanceof WholeFloat) return value.value !== 0;
  return (sizeOf(value) ?? 1) > 0;
}

const SURROGATE = /[\ud800-\udfff]/;

/** A string in a form whose indices count code points, as Python's do. */
export function codePoints(text: string): string | string[] {
  spend(text.length >> 6);
  return SURROGATE.test(text) ? characters(text) : text;
}

function characters(text: string): string[] {
  allowList(text.length >> 2);
  return Array.from(text);
}

export function sizeOf(value: Value): number | undefined {
  if (Array.isArray(value)) return value.length;
  if (typeof value === "string") return codePoints(value).length;
  if (isDict(value)) return dictKeys(value).length;
  if (value instanceof View || value instanceof Loop) return value.items.length;
  if (value instanceof Markup) return sizeOf(value.text);
  return value instanceof Undefined ? 0 : undefined;
}

export function isIterable(value: Value): boolean {
  return typeof value === "string" || value instanceof Lazy || sizeOf(value) !== undefined;
}

/** The items of a pass over a value. The caller must not change the list. */
export function itemsOf(value: Value): Value[] {
  if (Array.isArray(value)) return value;
  if (typeof value === "string") return characters(value);
  if (isDict(value)) return dictKeys(value);
  if (value instanceof View) return value.items;
  if (value instanceof Undefined) return [];
  if (value instanceof Markup) return characters(value.text);
  if (value instanceof Lazy) return Array.from(iterate(value));
  if (value instanceof Loop) return unsupported("a pass over the loop variable");
  return typeError(`'${typeName(value)}' object is not iterable`);
}

/** As `itemsOf`, but takes from a generator only what is asked for. */
export function* iterate(value: Value): Generator<Value> {
  if (!(value instanceof Lazy)) return yield* itemsOf(value);
  for (let step = value.iterator.next(); !step.done; step = value.iterator.next()) {
    spend(1);
    yield step.value;
  }
}

/** Starts the stored form of a key that is an int or None. Half a surrogate pair starts no real text. */
const TYPED_KEY = "\udfff";

/** How a key is stored, or nothing for a value that no dict of ours can hold. */
export function storedKey(key: Value): string | undefined {
  if (typeof key === "string") return key;
  if (key instanceof Markup) return key.text;
  if (isDict(key) || (Array.isArray(key) && !(key instanceof Tuple))) typeError(`unhashable type: '${typeName(key)}'`);
  const number = numeric(key);
  return key === null || number !== undefined ? `${TYPED_KEY}${number ?? null}` : undefined;
}

export function dictOf(entries: readonly Value[][]): Dict {
  const stored = entries.map(([key, value]) => {
    const isPlain = typeof key === "string" || key === null || Number.isInteger(key) || key instanceof Markup;
    return [isPlain ? storedKey(key) : unsupported(`a dict whose key is a ${typeName(key)}`), value];
  });
  return objectOf(stored as [string, JsonObject][]) as Dict;
}

export function lookUp(dict: Dict, key: Value): Value | undefined {
  const stored = storedKey(key);
  return stored !== undefined && Object.hasOwn(dict, stored) ? dict[stored] : undefined;
}

export function dictEntries(dict: Dict): Value[][] {
  const entries: Value[][] = [];
  for (const key of keysOf(dict as JsonObject)) {
    const value = dict[key];
    if (value !== undefined) entries.push([key[0] === TYPED_KEY ? typedKey(key) : key, value]);
  }
  spend(entries.length >> 3);
  return entries;
}

function typedKey(stored: string): Value {
  if (stored === `${TYPED_KEY}null`) return null;
  return /^.-?\d+$/.test(stored) ? Number(stored.slice(1)) : stored;
}

function dictKeys(dict: Dict): Value[] {
  return dictEntries(dict).map(([key]) => key);
}

/** Matches a call's arguments to parameter names. What was not given is `undefined`. */
export function bind(name: string, parameters: readonly string[], args: Value[], keywords: Keywords): Value[] {
  if (args.length > parameters.length)
    typeError(`${name}() takes at most ${parameters.length} arguments (${args.length} given)`);
  if (!keywords) return args;
  const bound = [...args];
  for (const [keyword, value] of keywords) {
    const index = parameters.indexOf(keyword);
    if (index < 0) typeError(`${name}() got an unexpected keyword argument '${keyword}'`);
    if (index < args.length) typeError(`${name}() got multiple values for argument '${keyword}'`);
    bound[index] = value;
  }
  return bound;
}

/** A filter, test or method: its subject, then its arguments. */
export type Builtin<Subject = Value> = (subject: Subject, args: Value[], keywords: Keywords) => Value;

/** Declares a builtin by its Python signature, such as `"replace(old, new, count?)"`. */
export function builtin<Subject = Value>(
  signature: string,
  body: (subject: Subject, ...args: Value[]) => Value,
): [string, Builtin<Subject>] {
  const [name, ...declared] = signature.split(/[(), ]+/).filter(Boolean);
  const parameters = declared.map((parameter) => parameter.replace("?", ""));
  const numRequired = declared.filter((parameter) => !parameter.endsWith("?")).length;
  return [
    name,
    (subject, args, keywords) => {
      const bound = bind(name, parameters, args, keywords);
      for (let index = 0; index < numRequired; index++)
        if (bound[index] === undefined) typeError(`${name}() missing required argument '${parameters[index]}'`);
      return bound.length === 0 ? body(subject) : body(subject, ...bound);
    },
  ];
}
