// Python's operations on a row's values. Each raises what Python would, since that is a crash of the trainer.
import { JsonSyntaxError, parseJson } from "../../../json/parse";
import { entriesOf, field, isObject, type Json } from "../../../json/value";
import { raise, typeError } from "../../templates/errors";
import { dumpJson, repr, str } from "../../templates/print";
import { itemsOf, truthy, typeName, type Value } from "../../templates/values";

const typeOf = (value: Json): string => typeName(value as Value);
export const isTruthy = (value: Json): boolean => truthy(value as Value);
export const printed = (value: Json): string => str(value as Value);
export const iterated = (value: Json): Json[] => itemsOf(value as Value) as Json[];

/** `owner[key]` */
export function item(owner: Json, key: string): Json {
  if (!isObject(owner)) return typeError(`'${typeOf(owner)}' object has no key ${repr(key)}`);
  const value = field(owner, key);
  return value === undefined ? raise("KeyError", repr(key)) : value;
}

/** `owner.get(key, fallback)` */
export function get(owner: Json, key: string, fallback: Json = null): Json {
  if (!isObject(owner)) return raise("AttributeError", `'${typeOf(owner)}' object has no attribute 'get'`);
  const value = field(owner, key);
  return value === undefined ? fallback : value;
}

/** `owner.items()` */
export function items(owner: Json): [string, Json][] {
  return isObject(owner)
    ? entriesOf(owner)
    : raise("AttributeError", `'${typeOf(owner)}' object has no attribute 'items'`);
}

/** An operand of `+` or `join`. */
export function asString(value: Json): string {
  return typeof value === "string" ? value : typeError(`expected str, found ${typeOf(value)}`);
}

/** `json.dumps(value, ensure_ascii=False, indent=indent)` */
export function dumps(value: Json, indent?: number): string {
  return dumpJson(value as Value, {
    asciiOnly: false,
    indent: indent === undefined ? undefined : " ".repeat(indent),
    itemSeparator: indent === undefined ? ", " : ",",
    keySeparator: ": ",
  });
}

/** `json.loads(text)`. `what` begins the message. */
export function loads(text: string, what: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof JsonSyntaxError) return raise("RuntimeError", `${what} is not JSON: ${error.message}`);
    throw error;
  }
}
