import { type DataRecord, examplesOf } from "../../records/record";
import { passagesOf } from "../passages";
import { hashValue } from "./value-hash";

/**
 * Leaves in `lastHash` a hash of what a row asks: the tools, the media, and all turns through the last question that is
 * answered. It is the same for every shape of row. Gives false for a row that has no prompt.
 */
export function hashPrompt(record: DataRecord): boolean {
  const [example] = examplesOf(record);
  if (example.kind === "text" || example.kind === "tokenized") return false;
  const isChat = example.kind === "conversation";
  const messages = isChat ? example.messages : [{ role: "user", content: example.prompt }];
  const answer = messages.findLastIndex(({ role }) => role === "assistant");
  const limit = (isChat && example.numPromptMessages) || (answer < 0 ? messages.length : answer);
  const end = messages.findLastIndex(({ role }, turn) => turn < limit && role === "user") + 1;
  const texts = passagesOf({ kind: "conversation", messages: messages.slice(0, end) });
  const media = (example.media ?? []).filter(({ place }) => !("turn" in place) || place.turn < end);
  if (media.length === 0 && !texts.some(({ role, text }) => role === "user" && /\S/.test(text))) return false;
  hashValue([
    texts.flatMap(({ role, text }) => [role, text.trim()]),
    media.map(({ source }) => source),
    (isChat && example.tools) || [],
    (isChat && example.documents) || [],
  ]);
  return true;
}
