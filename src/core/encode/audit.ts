// What a template left out of a conversation, and what it printed in Python's spelling.

import { isObject, type Json } from "../../json/value";
import { callKey, callsOf, functionOf } from "../records/calls";
import { contentText, REASONING_KEYS } from "../records/content";
import type { Conversation } from "../records/record";
import { repr, spelledDuring } from "../templates/print";
import { strip } from "../templates/strings";
import type { Value } from "../templates/values";
import type { Audit } from "./encoder";
import { attempt } from "./failures";

const THINK_TAG = /<\/?think>/;
const MAX_PRINTED_LENGTH = 80;

export function droppedText({ messages, tools, documents }: Conversation, text: string): Audit["dropped"] {
  const dropped: Audit["dropped"] = [];
  let offset = 0;
  const holds = (part: string): boolean => {
    // Text mostly comes in order, so searching on from the last find keeps this linear.
    const index = text.indexOf(part, offset);
    if (index >= 0) offset = index;
    return index >= 0 || text.includes(part) || text.includes(JSON.stringify(part).slice(1, -1));
  };
  const expect = (path: string, whole: Json | undefined): void => {
    if (typeof whole !== "string" || holds(strip(whole, "both"))) return;
    const lost = whole
      .split(THINK_TAG)
      .map((part) => strip(part, "both"))
      .filter((part) => !holds(part));
    if (lost.length > 0) dropped.push({ path, text: lost.join("\n") });
  };
  const expectNamed = (path: string, items: readonly Json[]): void => {
    const lost = items.map(functionOf).filter((item) => typeof item?.name === "string" && !holds(item.name));
    if (lost.length > 0) dropped.push({ path, text: lost.map((item) => repr(item as Value)).join("\n") });
  };
  expectNamed("tools", tools ?? []);
  for (const [index, document] of (documents ?? []).entries()) expect(`documents[${index}].text`, document.text);
  for (const [index, message] of messages.entries()) {
    const path = `messages[${index}]`;
    const reasoningKey = REASONING_KEYS.find((key) => typeof message[key] === "string");
    if (reasoningKey) expect(`${path}.${reasoningKey}`, message[reasoningKey]);
    if (!Array.isArray(message.content)) expect(`${path}.content`, message.content);
    else
      for (const [position, part] of message.content.entries())
        if (isObject(part))
          expect(`${path}.content[${position}]`, part.thinking ?? contentText({ role: "", content: part.text }));
    expectNamed(`${path}.${callKey(message)}`, callsOf(message));
  }
  return dropped;
}

/** `render` renders the conversation: as transformers 5.27 does, or with its messages verbatim. */
export function leakedValues({ messages }: Conversation, render: (verbatim: boolean) => string): Audit["leaks"] {
  const suspects = new Map<Json, string>();
  for (const [index, message] of messages.entries()) {
    if (typeof message.content === "object" && !suspects.has(message.content))
      suspects.set(message.content, `messages[${index}].content`);
    for (const [position, call] of callsOf(message).entries()) {
      const given = functionOf(call)?.arguments;
      if (isObject(given)) suspects.set(given, `messages[${index}].${callKey(message, position)}`);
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
  const leaks: Audit["leaks"] = [];
  for (const [value, path] of suspects) {
    if (value === null) {
      const count = ({ text }: { text: string }): number => text.split("None").length;
      if (count(spelledBy(true)) > count(current)) leaks.push({ path, printed: "None", olderOnly: true });
    } else if (current.values.includes(value) && current.text.includes(repr(value)) && repr(value) !== "{}") {
      leaks.push({ path, printed: repr(value).slice(0, MAX_PRINTED_LENGTH), olderOnly: false });
    }
  }
  return leaks;
}
