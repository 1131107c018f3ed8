import { type DataRecord, examplesOf } from "../../records/record";
import type { Passage } from "../passages";
import { hashValue } from "./value-hash";

/**
 * Leaves in `lastHash` a hash of what a row asks: the tools, the media, and all turns through the last question that is
 * answered. It is the same for every shape of row. Gives false for a row that has no prompt.
 * `passages` start with those of the record's first example.
 */
export function hashPrompt(record: DataRecord, passages: Passage[]): boolean {
  const [example] = examplesOf(record);
  if (example.kind === "text" || example.kind === "tokenized") return false;
  const isChat = example.kind === "conversation";
  let end = 1;
  if (isChat) {
    const { messages, numPromptMessages } = example;
    end = numPromptMessages || messages.findLastIndex(({ role }) => role === "assistant");
    if (end < 0) end = messages.length;
    while (end > 0 && messages[end - 1].role !== "user") end--;
  }
  const parts: unknown[] = [];
  let isAsked = false;
  for (const { role, text, place } of passages) {
    if ("turn" in place ? place.turn >= end : role !== "user") break;
    const trimmed = text.trim();
    isAsked ||= role === "user" && trimmed !== "";
    parts.push(role, trimmed);
  }
  for (const { place, source } of example.media ?? []) {
    if ("turn" in place && place.turn >= end) continue;
    isAsked = true;
    parts.push([source]);
  }
  if (isChat && (example.tools?.length || example.documents?.length)) parts.push([example.tools, example.documents]);
  if (isAsked) hashValue(parts);
  return isAsked;
}
