// Rows often repeat one large value, such as their tools. A frozen copy lets what is worked out from it be kept.
import { entriesOf, isObject, type Json, keysOf, objectOf, WholeFloat } from "./value";

export class Repeated<Value extends Json> {
  private last?: Value;

  /** For a value that equals the one before it, always the same frozen copy. */
  shared(value: Value): Value {
    if (!isEqual(value, this.last)) this.last = value;
    else if (!Object.isFrozen(this.last)) this.last = frozenCopy(value) as Value;
    return this.last as Value;
  }
}

/** With keys in the same order. */
function isEqual(a: Json | undefined, b: Json | undefined): boolean {
  if (typeof a !== "object" || a === null) return Object.is(a, b);
  if (a instanceof WholeFloat) return b instanceof WholeFloat && Object.is(a.value, b.value);
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, at) => isEqual(item, b[at]));
  if (!isObject(a) || !isObject(b)) return false;
  const [keys, others] = [keysOf(a), keysOf(b)];
  return keys.length === others.length && keys.every((key, at) => key === others[at] && isEqual(a[key], b[key]));
}

function frozenCopy(value: Json): Json {
  if (Array.isArray(value)) return Object.freeze(value.map(frozenCopy)) as Json[];
  return isObject(value)
    ? Object.freeze(objectOf(entriesOf(value).map(([key, item]) => [key, frozenCopy(item)])))
    : value;
}
