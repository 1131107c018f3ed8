// For trainers that hand a row's own values to transformers, with no reading of their own.
import { tryParseJson } from "../../json/cell";
import { field, isObject, type Json, type JsonObject, kindOf } from "../../json/value";
import type { EncodeOptions } from "../encode/encoder";
import type { Conversation, DataRecord, Message } from "../records/record";
import type { Shape } from "../records/shape";
import type { ChatOptions } from "../templates/chat";
import { crash, refuse } from "./failure";
import type { PlanContext, StartContext } from "./profile";
import { type Piece, textPiece } from "./sequence";

export type Chat = Omit<Conversation, "kind">;

/** As in a table of `datasets`, where a column that only other rows have is None. */
export function hasColumn(row: JsonObject, key: string, { sampleKeys }: Shape): boolean {
  return field(row, key) !== undefined || (sampleKeys?.includes(key) ?? false);
}

function wrongKind(row: JsonObject, key: string, wanted: string): never {
  const value = field(row, key);
  const what = value === undefined ? "missing" : kindOf(value);
  return crash(`"${key}" is ${what}, and must be ${wanted}.`, `Make it ${wanted}, or drop the row.`, key);
}

export function textAt(row: JsonObject, key: string): string {
  const value = field(row, key);
  return typeof value === "string" ? value : wrongKind(row, key, "a string");
}

export function turnsAt(row: JsonObject, key: string): Message[] {
  const value = field(row, key);
  return Array.isArray(value) && value.every(isObject) ? (value as Message[]) : wrongKind(row, key, "a list of turns");
}

/** Whether a value is a list whose first item has a role. */
export function isTurns(value: Json | undefined): boolean {
  return Array.isArray(value) && isObject(value[0]) && field(value[0], "role") !== undefined;
}

/** With `parses`, the trainer reads a string as JSON. */
export function toolsOf(row: JsonObject, { parses }: { parses: boolean }): JsonObject[] | undefined {
  const given = field(row, "tools") ?? null;
  const tools = parses && typeof given === "string" ? tryParseJson(given) : given;
  if (tools === null) return undefined;
  return Array.isArray(tools) && tools.every(isObject) ? tools : wrongKind(row, "tools", "a list of objects");
}

/** As `apply_chat_template(tokenize=True)`. */
export function chatPiece(context: StartContext, chat: Chat, options: ChatOptions & EncodeOptions): Piece {
  return textPiece(context.tokenizer, context.chatTemplate().render(chat, options).text, options);
}

/** Tokenloom's own reading if it is a conversation too, since findings then point at the row's own keys. */
export function chatRecord(own: DataRecord | undefined, chat: Chat): Conversation {
  if (own?.kind === "conversation") return { ...own, numPromptMessages: chat.numPromptMessages };
  const messages = chat.messages.filter(({ role }) => typeof role === "string");
  return { kind: "conversation", ...chat, messages };
}

export function refuseMedia(row: JsonObject, shape: Shape): void {
  const key = ["image", "images"].find((name) => hasColumn(row, name, shape));
  if (key)
    refuse("Tokenloom does not follow this trainer's processing of images.", "Count the rows with no trainer.", key);
}

/** A JSON file beside the tokenizer. One that is missing or broken has no keys. */
export async function modelSettings({ readModelFile }: PlanContext, name: string): Promise<JsonObject> {
  const value = tryParseJson((await readModelFile(name))?.text ?? "");
  return isObject(value) ? value : {};
}

export async function firstRowOf({ rows }: Pick<PlanContext, "rows">): Promise<JsonObject | undefined> {
  for await (const row of rows()) return isObject(row) ? row : undefined;
  return undefined;
}
