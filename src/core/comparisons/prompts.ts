import { stringifyJson } from "../../json/stringify";
import { callsOf } from "../records/calls";
import { contentText, REASONING_KEYS } from "../records/content";
import { mediaInParts } from "../records/media";
import type { DataRecord, Message } from "../records/record";

const PROMPT_ROLES = ["system", "developer", "user"];

/**
 * For a pair whose sides first differ in what the model is told, and not in what it answers: that turn. After two
 * different answers, the sides may go on differently.
 */
export function differingPromptTurn(record: DataRecord): number | undefined {
  if (record.kind !== "preference" || record.chosen.kind !== "conversation" || record.rejected.kind !== "conversation")
    return undefined;
  const [a, b] = [record.chosen.messages, record.rejected.messages];
  for (let turn = 0; turn < Math.min(a.length, b.length); turn++) {
    if (a[turn] === b[turn] || gist(a[turn]) === gist(b[turn])) continue;
    const isPrompt = PROMPT_ROLES.includes(a[turn].role) || PROMPT_ROLES.includes(b[turn].role);
    return isPrompt ? turn : undefined;
  }
  return undefined;
}

/** A turn less its bookkeeping, such as an id or a time. */
function gist(message: Message): string {
  const media = mediaInParts([message]).map(({ kind, source }) => source ?? kind);
  const reasoning = REASONING_KEYS.map((key) => message[key] ?? "");
  return stringifyJson([message.role, contentText(message), media, reasoning, [...callsOf(message)]]);
}
