// A template as LLaMA-Factory declares it, as plain data that any thread can take.

/** Text with `{{content}}` in it, a token by its spelling, or the tokenizer's bos or eos. Each is tokenized alone. */
export type Slot = string | { token: string } | { special: "bos_token" | "eos_token" };

/** The literal parts of an f-string, with a field between each two. A plain string has one part. */
export type Text = string[];

/** The strings of one of the trainer's tool classes. `tool-formats.ts` knows how each class puts them together. */
export interface ToolFormat {
  className: string;
  prompt: string;
  toolTexts: Text[];
  callTexts: Text[];
}

/** What could not be read. It stops only the rows that need it. */
export interface Unread {
  reason: string;
}

export const TEMPLATE_CLASSES = ["Template", "Llama2Template", "ReasoningTemplate", "Glm47ReasoningTemplate"] as const;

export interface SlotTemplate {
  className: (typeof TEMPLATE_CLASSES)[number];
  prefix: Slot[];
  system: Slot[];
  user: Slot[];
  assistant: Slot[];
  observation: Slot[];
  /** With no format, a function message is put in its slots as it stands. */
  call: { slots: Slot[]; format?: ToolFormat | Unread };
  /** How the row's tools join the system message: by a format, or as they stand in a slot. */
  tools: { format: ToolFormat | Unread } | { slot: string };
  defaultSystem: string;
  stopWords: string[];
  thoughtWords: [string, string];
  toolCallWords: [string, string];
  /** One eos ends the row, and the first token of each later prompt is labelled as eos. */
  efficientEos: boolean;
  /** The first stop word becomes eos. */
  replaceEos: boolean;
  /** The media that the template's plugin takes. */
  media: Medium[];
  plugin?: string;
}

export const MEDIA = ["image", "video", "audio"] as const;
export type Medium = (typeof MEDIA)[number];

export const CONTENT = "{{content}}";

/** The slots of an answer, where neither the template nor its assistant has any. */
export function plainAnswerSlots(efficientEos: boolean): Slot[] {
  return efficientEos ? [CONTENT] : [CONTENT, { special: "eos_token" }];
}

export function isReasoning({ className }: SlotTemplate): boolean {
  return className === "ReasoningTemplate" || className === "Glm47ReasoningTemplate";
}
