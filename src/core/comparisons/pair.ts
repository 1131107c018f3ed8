import { stringifyJson } from "../../json/stringify";
import { entriesOf, type JsonObject, objectOf } from "../../json/value";
import type { Message } from "../records/record";

/** A prompt or an answer, in TRL's standard or conversational form. */
export type Side = string | Message[];
export type Form = "standard" | "conversational";

export interface Prompt {
  prompt: Side;
  /** What a chat template gets beside the messages: `tools`, `documents`, `chat_template_kwargs`. */
  context?: JsonObject;
}

export interface Pair extends Prompt {
  chosen: Side;
  rejected: Side;
  margin?: number;
}

export function formOf(side: Side): Form {
  return typeof side === "string" ? "standard" : "conversational";
}

function extraFields(message: Message): ReturnType<typeof entriesOf> {
  return entriesOf(message).filter(([key, value]) => key !== "role" && key !== "content" && value !== null);
}

/** The text of a side that is no more than one turn of this role. */
function bareText(side: Side, role: string): string | undefined {
  if (typeof side === "string") return side;
  const [message] = side;
  const isBare = side.length === 1 && message.role === role && extraFields(message).length === 0;
  return isBare && typeof message.content === "string" ? message.content : undefined;
}

/** Equal for sides that say the same, whatever their form, their order of keys and the nulls that Arrow adds. */
export function identityOf(side: Side, role: "user" | "assistant"): string {
  const text = bareText(side, role);
  if (text !== undefined) return text;
  const turns = (side as Message[]).map((message) => [
    message.role,
    message.content ?? null,
    objectOf(extraFields(message).sort(([a], [b]) => (a < b ? -1 : 1))),
  ]);
  return `\0${stringifyJson(turns)}`;
}

function turnText({ content, tool_calls }: Message): string {
  const parts = [content, tool_calls].filter((part) => part !== undefined && part !== null && part !== "");
  return parts.map((part) => (typeof part === "string" ? part : stringifyJson(part ?? null))).join("\n");
}

function transcript(messages: Message[]): string {
  return messages
    .map((turn) => `${turn.role.charAt(0).toUpperCase()}${turn.role.slice(1)}: ${turnText(turn)}`)
    .join("\n\n");
}

/** One turn is its text. Several are a transcript, as in Anthropic's hh-rlhf. */
export function plainText(side: Side): string {
  if (typeof side === "string") return side;
  return side.length === 1 ? turnText(side[0]) : transcript(side);
}

/** A prompt that an answer can follow: a transcript ends where the assistant starts. */
export function promptText(prompt: Side): string {
  return typeof prompt !== "string" && prompt.length > 1 ? `${transcript(prompt)}\n\nAssistant: ` : plainText(prompt);
}

export function isBlank(side: Side): boolean {
  return typeof side === "string" ? side.trim() === "" : side.every((message) => turnText(message).trim() === "");
}

export function promptIn(form: Form, prompt: Side): Side {
  if (form === "standard") return promptText(prompt);
  return typeof prompt === "string" ? [{ role: "user", content: prompt }] : prompt;
}

export function answerIn(form: Form, answer: Side): Side {
  if (form === "standard") return plainText(answer);
  return typeof answer === "string" ? [{ role: "assistant", content: answer }] : answer;
}

export function haveSameIds(a: Uint32Array, b: Uint32Array): boolean {
  return a.length === b.length && a.every((id, place) => id === b[place]);
}
