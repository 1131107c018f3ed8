import type { Bytes, JsonObject } from "../../json/value";

/** A turn as a chat template sees it: the row's own object, with every field that it has. */
export type Message = JsonObject & { role: string };

/** A key of one of an example's turns, such as `content[1]`, or a path in the user's row, such as `images[0]`. */
export type RecordPlace = { turn: number; key?: string } | { path: string };

/** An image, a sound, a film or a document, whether a content part or a column holds it. */
export interface Media {
  kind: "image" | "audio" | "video" | "file";
  /** A path, a URL, a `data:` URL, a provider's file id, or the bytes. A part that only marks a place has none. */
  source?: string | Bytes;
  place: RecordPlace;
}

/** Something that a row says about the loss or attention, and that the ids and labels do not follow. */
export interface Unfollowed {
  /** A sentence that names the key and says what was done instead. */
  what: string;
  place: RecordPlace;
}

interface WithMedia {
  /** Those of the content parts in order, then those of the columns. */
  media?: Media[];
  /** The folder of the row's file, if some source may be a relative path. */
  mediaFolder?: string;
}

export interface Conversation extends WithMedia {
  kind: "conversation";
  messages: Message[];
  tools?: JsonObject[];
  documents?: JsonObject[];
  /** The row's `chat_template_kwargs`. */
  variables?: JsonObject;
  /** Where the row sets a prompt apart: these first messages are never trained. */
  numPromptMessages?: number;
  /** A prompt for RL. It has no answer, and its text ends with the generation prompt. */
  isPromptOnly?: true;
}

/** Gets no template: the model sees the two joined, then eos, and the completion is trained. */
export interface Completion extends WithMedia {
  kind: "completion";
  prompt: string;
  completion: string;
}

export interface PlainText extends WithMedia {
  kind: "text";
  text: string;
}

/** The label of a token outside the loss. */
export const IGNORED_LABEL = -100;

/** What a trainer has already tokenized. */
export interface Tokenized {
  kind: "tokenized";
  /** Without the padding that the row's `attention_mask` marks. */
  inputIds: number[];
  /** The row's own, which need not equal the ids, or else made from its masks. */
  labels?: number[];
  unfollowed?: Unfollowed[];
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
