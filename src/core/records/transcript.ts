import type { Json } from "../../json/value";
import type { Message } from "./record";

const SPEAKER = /(?:^|\n\n)(Human|Assistant):(?: |(?=\n|$))/;

export function isTranscript(value: Json | undefined): value is string {
  return typeof value === "string" && /^\s*Human: /.test(value) && value.includes("\n\nAssistant:");
}

/** Anthropic's `\n\nHuman: …\n\nAssistant: …`. */
export function readTranscript(text: string): Message[] {
  const pieces = text.trimStart().split(SPEAKER);
  const messages: Message[] = [];
  for (let index = 1; index < pieces.length; index += 2)
    messages.push({ role: pieces[index] === "Human" ? "user" : "assistant", content: pieces[index + 1] });
  return messages;
}
