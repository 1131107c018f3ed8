import type { MapField } from "../../contracts/shapes";
import { isObject, type Json } from "../../json/value";
import { spellingOf, valueAt } from "./column";
import { holdsTurns, type Shape } from "./shape";
import { isShareGptTurn, isTranscript } from "./turns";

export type Side = "chosen" | "rejected";

/** The columns that a conversation's turns come from, from its end to its start. */
const FROM_THE_END: MapField[] = [
  "messages",
  "completion",
  "output",
  "assistant",
  "user",
  "instruction",
  "prompt",
  "history",
  "system",
];

/** Where a turn of a record stands in its row, as a path such as `conversations[3].value`. `fromEnd` is 0 for the last. */
export function pathOfTurn(row: Json, shape: Shape, fromEnd: number, key?: string, side?: Side): string | undefined {
  let left = fromEnd;
  for (const field of side ? [side, ...FROM_THE_END] : FROM_THE_END) {
    const column = shape.columns[field];
    const value = column && valueAt(row, column);
    if (!column || value === undefined || value === null) continue;
    if (!Array.isArray(value)) {
      // Turns inside a string have no path of their own.
      if (typeof value === "string" && (holdsTurns(value) || isTranscript(value))) return column.path;
      if (left-- === 0) return column.path + keyIn(value, shape, key);
    } else {
      const perItem = Array.isArray(value[0]) ? 2 : 1;
      const index = value.length * perItem - 1 - left;
      if (index >= 0 && perItem === 2) return `${column.path}[${index >> 1}][${index & 1}]`;
      if (index >= 0) return `${column.path}[${index}]${keyIn(value[index], shape, key)}`;
      left -= value.length * perItem;
    }
  }
  return undefined;
}

function keyIn(turn: Json, { turnKeys }: Shape, key?: string): string {
  if (key === undefined || !isObject(turn)) return "";
  const names: Record<string, string | undefined> = isShareGptTurn(turn)
    ? { role: "from", content: "value", ...turnKeys }
    : { ...turnKeys };
  const [head] = key.split("[");
  const own = spellingOf(turn, names[head] ?? head);
  return own === undefined ? "" : `.${own}${key.slice(head.length)}`;
}
