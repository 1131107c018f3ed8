import { stringifyJson } from "../../json/stringify";
import { field, isObject, type Json, numberOf } from "../../json/value";
import type { Example, Message } from "./record";

/** A turn's text: its text parts joined, nothing for null, and JSON for a tool's structured result. */
export function contentText({ content }: Message): string {
  if (typeof content === "string") return content;
  if (content === undefined || content === null) return "";
  if (!Array.isArray(content) || !content.every(isPart)) return stringifyJson(content);
  let text = "";
  for (const part of content) text += partText(part) ?? "";
  return text;
}

/** An example's texts, with no template. */
export function contentsOf(example: Example): string[] {
  switch (example.kind) {
    case "conversation":
      return example.messages.map(contentText);
    case "completion":
      return [example.prompt, example.completion];
    case "text":
      return [example.text];
    case "tokenized":
      return [];
  }
}

function isPart(part: Json): boolean {
  return typeof part === "string" || (isObject(part) && (part.type !== undefined || part.text !== undefined));
}

/** The text of a content part, and `undefined` for an image or any other kind. */
export function partText(part: Json): string | undefined {
  if (typeof part === "string") return part;
  return isObject(part) && typeof part.text === "string" ? part.text : undefined;
}

/** The keys under which datasets and templates keep a turn's reasoning. */
export const REASONING_KEYS = ["reasoning_content", "reasoning", "thinking"] as const;

/** The row's own `id`, if it is a string or a number. */
export function rowId(row: Json): Json | undefined {
  const id = isObject(row) ? field(row, "id") : undefined;
  return typeof id === "string" || numberOf(id) !== undefined ? id : undefined;
}
