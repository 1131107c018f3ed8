import { isObject, type Json } from "../../json/value";
import { nestedColumn, spellingOf, valueAt } from "./column";
import type { Origin } from "./drafts";
import { type RecordOutcome, toRecord } from "./read";
import { examplesOf, type Message } from "./record";
import type { Shape } from "./shape";

export type Side = "chosen" | "rejected";

/** A row with a fault in each of its turns would otherwise be read once for each. */
let last: { row: Json; shape: Shape; outcome: RecordOutcome; origins: Map<Message, Origin> } | undefined;

/**
 * Where a turn of a record stands in its row, as a path such as `conversations[3].value`. `fromEnd` is 0 for the last.
 * Few rows have a finding, so records carry no paths, and the row is read again.
 */
export function pathOfTurn(row: Json, shape: Shape, fromEnd: number, key?: string, side?: Side): string | undefined {
  if (last?.row !== row || last.shape !== shape) {
    const origins = new Map<Message, Origin>();
    last = { row, shape, origins, outcome: toRecord(row, shape, origins) };
  }
  const { outcome, origins } = last;
  const example = "record" in outcome ? examplesOf(outcome.record).at(side === "rejected" ? -1 : 0) : undefined;
  const message = example?.kind === "conversation" ? example.messages.at(-1 - fromEnd) : undefined;
  const origin = message && origins.get(message);
  return origin && (key === undefined ? origin.path : pathOfKey(row, origin, key));
}

/** The deepest path that the row has on the way to a key such as `tool_calls[0].function.name`. */
function pathOfKey(row: Json, { path, turn, keys = {} }: Origin, key: string): string {
  const [item, head] = [/^[^.]*/, /^[^.[]*/].map((pattern) => pattern.exec(key)?.[0] ?? key);
  const known = [item, head].find((name) => Object.hasOwn(keys, name));
  const own = isObject(turn) ? spellingOf(turn, head) : undefined;
  if (known === undefined) return own === undefined ? path : `${path}.${own}${key.slice(head.length)}`;
  const deeper = keys[known] + key.slice(known.length);
  return valueAt(row, nestedColumn(deeper)) === undefined ? keys[known] : deeper;
}
