// Plain constants, with no zod: job processes and views load this file.

/** What is measured once for each row, with its name for people. Which of them a row has depends on its shape. */
export const ROW_MEASURES = {
  sequence: "Row",
  shorter_sequence: "Shorter side of a pair",
  trained: "Trained tokens",
  first_trained: "Place of the first trained token",
  last_trained_from_end: "Place of the last trained token, from the end",
  turns: "Turns",
  total: "User and assistant content",
  prompt: "Prompt",
  completion: "Completion",
  prompt_completion: "Prompt and completion",
  text: "Text",
  chosen: "Chosen answer",
  rejected: "Rejected answer",
} as const;
export type RowMeasure = keyof typeof ROW_MEASURES;

/** What is measured once for each turn: the tokens of its content. */
export const ROLE_MEASURES = {
  system: "System turn",
  developer: "Developer turn",
  user: "User turn",
  assistant: "Assistant turn",
  tool: "Tool turn",
  other: "Turn of another role",
} as const;
export type RoleMeasure = keyof typeof ROLE_MEASURES;

/** What is measured once for each image. The sides are in pixels, before any scaling. */
export const IMAGE_MEASURES = {
  image_tokens: "Tokens of an image",
  image_width: "Image width in pixels",
  image_height: "Image height in pixels",
} as const;
export type ImageMeasure = keyof typeof IMAGE_MEASURES;

export type Measure = RowMeasure | RoleMeasure | ImageMeasure;
export const MEASURES: Record<Measure, string> = { ...ROW_MEASURES, ...ROLE_MEASURES, ...IMAGE_MEASURES };

/** How often each length occurs: `[length, count]`, shortest first. Its size does not grow with the rows. */
export type LengthTable = [length: number, count: number][];
export type LengthTables = Partial<Record<Measure, LengthTable>>;
