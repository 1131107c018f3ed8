// What a template printed in Python's spelling.
import { isObject, type Json } from "../../json/value";
import { callKey, callsOf, functionOf } from "../records/calls";
import type { Conversation } from "../records/record";
import { attempt } from "../templates/errors";
import { repr, spelledDuring } from "../templates/print";
import type { Value } from "../templates/values";

export interface Leak {
  path: string;
  place: { turn: number; key: string };
  printed: string;
  /** transformers 5.27 leaves the null out; 5.17 prints it. */
  olderOnly: boolean;
}

const MAX_PRINTED_LENGTH = 80;

/** `render` renders the conversation: as transformers 5.27 does, or with its messages verbatim. */
export function leakedValues({ messages }: Conversation, render: (verbatim: boolean) => string): Leak[] {
  const suspects = new Map<Json, Leak["place"]>();
  for (const [index, message] of messages.entries()) {
    if (typeof message.content === "object" && !suspects.has(message.content))
      suspects.set(message.content, { turn: index, key: "content" });
    for (const [position, call] of callsOf(message).entries()) {
      const given = functionOf(call)?.arguments;
      if (isObject(given)) suspects.set(given, { turn: index, key: callKey(message, position) });
    }
  }
  if (suspects.size === 0) return [];
  const spelledBy = (verbatim: boolean): { values: Value[]; text: string } => {
    let text = "";
    const values = spelledDuring(() => {
      text = attempt(() => render(verbatim)) ?? "";
    });
    return { values, text };
  };
  const current = spelledBy(false);
  const leaks: Leak[] = [];
  for (const [value, place] of suspects) {
    const path = `messages[${place.turn}].${place.key}`;
    if (value === null) {
      const count = ({ text }: { text: string }): number => text.split("None").length;
      if (count(spelledBy(true)) > count(current)) leaks.push({ path, place, printed: "None", olderOnly: true });
    } else if (current.values.includes(value) && current.text.includes(repr(value)) && repr(value) !== "{}") {
      leaks.push({ path, place, printed: repr(value).slice(0, MAX_PRINTED_LENGTH), olderOnly: false });
    }
  }
  return leaks;
}
