// Attributes, items and slices, as Jinja's immutable sandbox gives them. Only the names in these tables exist, so a
// template cannot reach a JavaScript property.
import { spendOn } from "./budget";
import { equal } from "./compare";
import { raise, typeError, unsupported } from "./errors";
import { repr } from "./print";
import { joined, stringMethods } from "./strings";
import {
  type Builtin,
  builtin,
  Callable,
  codePoints,
  type Dict,
  dictEntries,
  isDict,
  isInt,
  itemsOf,
  type Keywords,
  Loop,
  lookUp,
  Markup,
  Namespace,
  Tuple,
  tuple,
  typeName,
  Undefined,
  type Value,
  View,
} from "./values";

const dictMethods = new Map<string, Builtin<Dict>>([
  builtin<Dict>("get(key, default?)", (dict, key, fallback = null) => {
    const value = lookUp(dict, key);
    return value === undefined ? fallback : value;
  }),
  builtin<Dict>("keys()", (dict) => new View("dict_keys", itemsOf(dict))),
  builtin<Dict>(
    "values()",
    (dict) =>
      new View(
        "dict_values",
        dictEntries(dict).map(([, value]) => value),
      ),
  ),
  builtin<Dict>("items()", (dict) => new View("dict_items", dictEntries(dict).map(tuple))),
  builtin<Dict>("copy()", (dict) => dict),
]);

const listMethods = new Map<string, Builtin<Value[]>>([
  builtin<Value[]>("index(value)", (list, value) => {
    const index = list.findIndex((item) => equal(item, value));
    return index >= 0 ? index : raise("ValueError", `${repr(value)} is not in list`);
  }),
  builtin<Value[]>("count(value)", (list, value) => list.filter((item) => equal(item, value)).length),
  builtin<Value[]>("copy()", (list) => list),
]);

const CHANGES_A_DICT = new Set(["clear", "pop", "popitem", "setdefault", "update"]);
const CHANGES_A_LIST = new Set(["append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort"]);
const NO_PREVIOUS = new Undefined(() => "there is no previous item");
const NO_NEXT = new Undefined(() => "there is no next item");

const loopAttributes = new Map<string, (loop: Loop) => Value>([
  ["index", (loop) => loop.index + 1],
  ["index0", (loop) => loop.index],
  ["revindex", (loop) => loop.items.length - loop.index],
  ["revindex0", (loop) => loop.items.length - loop.index - 1],
  ["first", (loop) => loop.index === 0],
  ["last", (loop) => loop.index === loop.items.length - 1],
  ["length", (loop) => loop.items.length],
  ["depth", () => 1],
  ["depth0", () => 0],
  ["previtem", (loop) => (loop.index > 0 ? loop.items[loop.index - 1] : NO_PREVIOUS)],
  ["nextitem", (loop) => (loop.index + 1 < loop.items.length ? loop.items[loop.index + 1] : NO_NEXT)],
  [
    "cycle",
    (loop) =>
      new Callable((args) =>
        args.length > 0 ? args[loop.index % args.length] : typeError("no items for cycling given"),
      ),
  ],
  [
    "changed",
    (loop) =>
      new Callable((args) => {
        const previous = loop.lastChanged;
        loop.lastChanged = args;
        return !previous || !equal(previous, args);
      }),
  ],
]);

function ownerName(owner: Value): string {
  if (owner instanceof Namespace) return "transformers.utils.chat_template_utils.TemplateNamespace object";
  return owner === null ? "None" : `${owner instanceof Loop ? "jinja2.runtime." : ""}${typeName(owner)} object`;
}

function describeMissing(key: Value): (owner: Value) => string {
  return (owner) =>
    typeof key === "string"
      ? `${repr(ownerName(owner))} has no attribute ${repr(key)}`
      : `${ownerName(owner)} has no element ${repr(key)}`;
}

function boundMethod<Subject>(subject: Subject, method: Builtin<Subject> | undefined): Callable | undefined {
  return (
    method &&
    new Callable((args, keywords) => {
      spendOn(subject);
      return method(subject, args, keywords);
    })
  );
}

function unsafe(owner: Value, name: string): Undefined {
  const describe = (): string => `access to attribute ${repr(name)} of ${repr(typeName(owner))} object is unsafe.`;
  return new Undefined(describe, owner, "SecurityError");
}

/** What Python's `getattr` finds: a method, never an item. */
export function ownAttribute(owner: Value, name: string): Value | undefined {
  if (owner instanceof Undefined) return owner.fail();
  if (owner instanceof Namespace) return owner.attributes.get(name);
  if (owner instanceof Loop) return loopAttributes.get(name)?.(owner);
  if (name === "__class__") return unsafe(owner, name);
  if (typeof owner === "string") return boundMethod(owner, stringMethods.get(name));
  if (isDict(owner)) return CHANGES_A_DICT.has(name) ? unsafe(owner, name) : boundMethod(owner, dictMethods.get(name));
  if (Array.isArray(owner))
    return CHANGES_A_LIST.has(name) ? unsafe(owner, name) : boundMethod(owner, listMethods.get(name));
  if (owner instanceof Markup && stringMethods.has(name)) unsupported(`${name}() on the result of |safe`);
  return undefined;
}

export function missing(owner: Value, key: Value): Undefined {
  return new Undefined(describeMissing(key), owner);
}

/** `owner.name`, with all that depends on the name alone worked out once. A method hides an item of its name. */
export function attributeReader(name: string): (owner: Value) => Value {
  const describe = describeMissing(name);
  const ofLoop = loopAttributes.get(name);
  const isItem = !dictMethods.has(name) && !CHANGES_A_DICT.has(name) && name !== "__class__";
  return (owner) => {
    if (ofLoop && owner instanceof Loop) return ofLoop(owner);
    const value = isItem && isDict(owner) ? lookUp(owner, name) : ownAttribute(owner, name);
    return value === undefined ? new Undefined(describe, owner) : value;
  };
}

/** `owner[key]`. An item hides a method of its name. */
export function item(owner: Value, key: Value): Value {
  if (owner instanceof Undefined) owner.fail();
  let value: Value | undefined;
  if (typeof key === "string") {
    if (isDict(owner)) value = lookUp(owner, key);
    if (value === undefined) value = ownAttribute(owner, key);
  } else if (isDict(owner)) {
    if (!isDict(key) && !Array.isArray(key)) value = lookUp(owner, key);
  } else if (isInt(key)) {
    value = sequenceOf(owner)?.at(Number(key));
  }
  return value === undefined ? missing(owner, key) : value;
}

function sequenceOf(owner: Value): string | Value[] | undefined {
  if (Array.isArray(owner)) return owner;
  if (typeof owner === "string") return codePoints(owner);
  if (owner instanceof Markup) unsupported("an index into the result of |safe");
  return owner instanceof View && owner.typeName === "range" ? owner.items : undefined;
}

function sliceBound(value: Value): number | undefined {
  if (value === null) return undefined;
  return isInt(value) ? Number(value) : typeError("slice indices must be integers or None or have an __index__ method");
}

export function slice(owner: Value, from: Value, to: Value, by: Value): Value {
  if (owner instanceof Undefined) owner.fail();
  if (isDict(owner)) typeError("unhashable type: 'slice'");
  const sequence = sequenceOf(owner) ?? typeError(`'${typeName(owner)}' object is not subscriptable`);
  const [start, stop, step = 1] = [sliceBound(from), sliceBound(to), sliceBound(by)];
  if (step === 0) raise("ValueError", "slice step cannot be zero");
  spendOn(sequence);
  let part: string | Value[];
  if (step > 0) {
    part = sequence.slice(start, stop);
  } else {
    const after = (index: number): number => (index === -1 ? sequence.length : index + 1);
    part = itemsOf(sequence.slice(stop === undefined ? 0 : after(stop), after(start ?? -1))).reverse();
  }
  if (Math.abs(step) > 1) part = itemsOf(part).filter((_, index) => index % step === 0);
  if (typeof owner === "string") return joined(part as string | string[]);
  if (owner instanceof View) return new View("range", part as Value[]);
  return owner instanceof Tuple ? tuple(part as Value[]) : part;
}

export function call(callee: Value, args: Value[], keywords: Keywords): Value {
  if (callee instanceof Callable) return callee.call(args, keywords);
  return callee instanceof Undefined ? callee.fail() : typeError(`'${typeName(callee)}' object is not callable`);
}
