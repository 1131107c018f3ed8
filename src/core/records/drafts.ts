// Puts blocks together into the messages that chat templates read.
import { isObject, type Json, type JsonObject, objectOf } from "../../json/value";
import type { Block } from "./blocks";
import type { Message } from "./record";

/** Where a message stands in its row. */
export interface Origin {
  path: string;
  /** The row's object at `path`, whose keys the message has kept. */
  turn?: Json;
  /** The paths of keys that came from elsewhere, such as `tool_calls[0]`. */
  keys?: Record<string, string>;
}

/** A message that more blocks may join. */
export interface Draft extends Origin {
  role: string;
  blocks: Block[];
  /** The turn's other fields, such as its weight. */
  fields: [string, Json][];
}

/** A result is a turn of its own, so it divides the turn that holds it. */
export function splitAtResults(draft: Draft): Draft[] {
  if (!draft.blocks.some(({ kind }) => kind === "result")) return [draft];
  const drafts: Draft[] = [];
  let open: Draft | undefined;
  for (const block of draft.blocks) {
    if (block.kind === "result") {
      // The turn's name and weight are the result's only where the turn is a tool's.
      const fields = draft.role === "tool" ? [...new Map([...draft.fields, ...block.fields])] : block.fields;
      drafts.push({ role: "tool", blocks: block.blocks, fields, path: block.path });
      open = undefined;
    } else if (open) open.blocks.push(block);
    else {
      open = { ...draft, blocks: [block] };
      drafts.push(open);
    }
  }
  return drafts;
}

/** Texts are joined into a string, unless the turn has parts that are no text. */
export function finish({ role, blocks, fields, path, turn }: Draft): { message: Message; origin: Origin } {
  const keys: Record<string, string> = {};
  const own = new Map(fields);
  const parts: Json[] = [];
  const calls = Array.isArray(own.get("tool_calls")) ? [...(own.get("tool_calls") as Json[])] : [];
  const ownIds = new Set(calls.map((call) => (isObject(call) && call.id) || null));
  let [text, reasoning] = ["", ""];
  for (const block of blocks) {
    if (block.kind === "reasoning") {
      reasoning += block.text;
      keys.reasoning_content ??= block.path;
    } else if (block.kind === "call") {
      // LangChain writes a call both as a block and in `tool_calls`.
      if (block.call.id !== undefined && ownIds.has(block.call.id as string)) continue;
      keys.tool_calls ??= block.path;
      keys[`tool_calls[${calls.push(block.call) - 1}]`] = block.path;
    } else if (block.kind !== "result") {
      const part: Json = block.kind === "part" ? block.part : { type: "text", text: block.text };
      if (block.kind === "text") text += block.text;
      keys.content ??= block.path;
      keys[`content[${parts.push(part) - 1}]`] = block.path;
    }
  }
  const content = blocks.some(({ kind }) => kind === "part") ? parts : text;
  const earlier = own.get("reasoning_content");
  if (reasoning !== "")
    own.set(
      "reasoning_content",
      typeof earlier === "string" && earlier !== reasoning ? earlier + reasoning : reasoning,
    );
  if (calls.length > 0) own.set("tool_calls", calls);
  const message: JsonObject = objectOf([["role", role], ["content", content], ...own]);
  return { message: message as Message, origin: { path, turn, keys } };
}
