// The lengths of one row. The report and the row browser both take them from here.
import { ROLE_MEASURES, type RoleMeasure, type RowMeasure } from "../contracts/measures";
import type { Encoded, EncodeFailure, Encoder } from "../core/encode/encoder";
import { contentText } from "../core/records/content";
import { type Completion, type Conversation, type DataRecord, type Example, examplesOf } from "../core/records/record";
import type { Tokenizer } from "../core/tokenizer/tokenizer";
import type { Json } from "../json/value";

export interface TurnLength {
  role: RoleMeasure;
  length: number;
}

export interface RowLengths {
  id?: Json;
  lengths: Partial<Record<RowMeasure, number>>;
  turns?: TurnLength[];
  /** Absent where only contents were counted. */
  maskSource?: Encoded["maskSource"];
  isTemplated?: boolean;
  /** Why the row has no `sequence`. */
  failure?: EncodeFailure["problem"];
}

/** With no encoder, only contents are counted. */
export interface Meter {
  tokenizer: Tokenizer;
  encoder?: Encoder;
}

export function measureRow(record: DataRecord, { tokenizer, encoder }: Meter): RowLengths {
  const row = contentLengths(record, tokenizer);
  const examples = examplesOf(record);
  if (!encoder || (examples[0].kind === "conversation" && !encoder.hasTemplate)) return row;
  row.isTemplated = examples[0].kind === "conversation";
  const sides: Encoded[] = [];
  for (const example of examples) {
    const encoded = encoder.encode(example);
    if ("problem" in encoded) {
      const { sequence: _longer, shorter_sequence: _shorter, ...lengths } = row.lengths;
      return { ...row, lengths, failure: encoded.problem };
    }
    sides.push(encoded);
  }
  setSequences(
    row,
    sides.map(({ ids }) => ids.length),
  );
  const masks = sides.flatMap(({ mask }) => (mask ? [mask] : []));
  row.maskSource = masks.length === sides.length ? sides[0].maskSource : "unknown";
  if (masks.length === sides.length) setTrained(row, masks);
  return row;
}

export function roleMeasure(role: string): RoleMeasure {
  return Object.hasOwn(ROLE_MEASURES, role) ? (role as RoleMeasure) : "other";
}

export function conversationLengths(turns: TurnLength[]): RowLengths {
  let all = 0;
  let total = 0;
  for (const { role, length } of turns) {
    all += length;
    if (role === "user" || role === "assistant") total += length;
  }
  return { lengths: { sequence: all, turns: turns.length, total }, turns };
}

export function completionLengths(prompt: number, completion: number): RowLengths {
  return { lengths: { sequence: prompt + completion, prompt, completion, prompt_completion: prompt + completion } };
}

export function textLengths(text: number): RowLengths {
  return { lengths: { sequence: text, text } };
}

function contentLengths(record: DataRecord, tokenizer: Tokenizer): RowLengths {
  if (record.kind !== "preference")
    return exampleLengths(record.kind === "unpaired" ? record.example : record, tokenizer);
  const [chosen, rejected] = [record.chosen, record.rejected].map((side) => answerLengths(side, tokenizer));
  const row = { lengths: { prompt: chosen.prompt, chosen: chosen.answer, rejected: rejected.answer } };
  setSequences(row, [chosen.prompt + chosen.answer, rejected.prompt + rejected.answer]);
  return row;
}

function exampleLengths(example: Example, tokenizer: Tokenizer): RowLengths {
  switch (example.kind) {
    case "conversation": {
      const turns = turnLengths(example, tokenizer);
      const row = conversationLengths(turns);
      if (example.numPromptMessages === undefined) return row;
      const { prompt, answer } = splitTurns(turns, example.numPromptMessages);
      return { turns, lengths: { ...completionLengths(prompt, answer).lengths, ...row.lengths } };
    }
    case "completion":
      return completionLengths(tokenizer.count(example.prompt), tokenizer.count(example.completion));
    case "text":
      return textLengths(tokenizer.count(example.text));
    case "tokenized":
      return { lengths: { sequence: example.inputIds.length } };
  }
}

function turnLengths({ messages }: Conversation, tokenizer: Tokenizer): TurnLength[] {
  return messages.map((message) => ({
    role: roleMeasure(message.role),
    length: tokenizer.count(contentText(message)),
  }));
}

function answerLengths(side: Conversation | Completion, tokenizer: Tokenizer): { prompt: number; answer: number } {
  if (side.kind === "completion")
    return { prompt: tokenizer.count(side.prompt), answer: tokenizer.count(side.completion) };
  return splitTurns(turnLengths(side, tokenizer), side.numPromptMessages ?? side.messages.length - 1);
}

function splitTurns(turns: TurnLength[], numPromptTurns: number): { prompt: number; answer: number } {
  const sum = (part: TurnLength[]): number => part.reduce((total, { length }) => total + length, 0);
  return { prompt: sum(turns.slice(0, numPromptTurns)), answer: sum(turns.slice(numPromptTurns)) };
}

function setSequences({ lengths }: RowLengths, sides: number[]): void {
  lengths.sequence = Math.max(...sides);
  if (sides.length > 1) lengths.shorter_sequence = Math.min(...sides);
}

/** A pair has lost its lesson as soon as either side has lost its answer. */
function setTrained({ lengths }: RowLengths, masks: Uint8Array[]): void {
  let trained = 0;
  for (const mask of masks) {
    const first = mask.indexOf(1);
    if (first < 0) continue;
    const last = mask.lastIndexOf(1);
    for (let index = first; index <= last; index++) trained += mask[index];
    lengths.first_trained = Math.max(lengths.first_trained ?? 0, first + 1);
    lengths.last_trained_from_end = Math.max(lengths.last_trained_from_end ?? 0, mask.length - last);
  }
  lengths.trained = trained;
}
