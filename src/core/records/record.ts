import type { JsonObject } from "../../json/value";

/** A turn as a chat template sees it: the row's own object, with every field that it has. */
export type Message = JsonObject & { role: string };

export interface Conversation {
  kind: "conversation";
  messages: Message[];
  tools?: JsonObject[];
  documents?: JsonObject[];
  /** The row's `chat_template_kwargs`. */
  variables?: JsonObject;
  /** Where the row sets a prompt apart: these first messages are never trained. */
  numPromptMessages?: number;
}

/** Gets no template: the model sees the two joined, then eos, and the completion is trained. */
export interface Completion {
  kind: "completion";
  prompt: string;
  completion: string;
}

export interface PlainText {
  kind: "text";
  text: string;
}

/** What a trainer has already tokenized. */
export interface Tokenized {
  kind: "tokenized";
  inputIds: number[];
  labels?: number[];
}

/** Each side is whole, with the prompt once at its start. */
export type Preference = { kind: "preference"; margin?: number } & (
  | { chosen: Conversation; rejected: Conversation }
  | { chosen: Completion; rejected: Completion }
);

export interface UnpairedPreference {
  kind: "unpaired";
  example: Conversation | Completion;
  label: boolean;
}

/** What makes one sequence of tokens. */
export type Example = Conversation | Completion | PlainText | Tokenized;

export type DataRecord = Example | Preference | UnpairedPreference;

export function examplesOf(record: DataRecord): Example[] {
  if (record.kind === "preference") return [record.chosen, record.rejected];
  return [record.kind === "unpaired" ? record.example : record];
}
