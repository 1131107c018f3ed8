// The lengths of one row. The report, the row browser and the inline counts all take them from here.

import { type Measure, ROLE_MEASURES, type RoleMeasure, type RowMeasure } from "../contracts/measures";
import type { SideLength } from "../contracts/side-lengths";
import { countTrained } from "../core/encode/cut";
import type { Encoded, EncodedImage, Encoder } from "../core/encode/encoder";
import { contentText } from "../core/records/content";
import { type Completion, type Conversation, type DataRecord, type Example, examplesOf } from "../core/records/record";
import type { Tokenizer } from "../core/tokenizer/tokenizer";
import type { Json } from "../json/value";
import { type EncodedRow, encodeRow, type RecordRow, type UnusableRow } from "./row";

export interface TurnLength {
  role: RoleMeasure;
  length: number;
}

export interface RowLengths {
  id?: Json;
  lengths: Partial<Record<RowMeasure, number>>;
  turns?: TurnLength[];
  /** Those of both sides of a pair. */
  images?: Pick<EncodedImage, "numTokens" | "size">[];
  /** Absent where only contents were counted. */
  maskSource?: Encoded["maskSource"];
  isTemplated?: boolean;
  /** Why the row has no `sequence`. */
  failure?: UnusableRow;
}

/** With no encoder, or a conversation and no template, only contents are counted. `row` has every mend that was made. */
export function measureRow(
  read: RecordRow,
  tokenizer: Tokenizer,
  encoder?: Encoder,
): { measured: RowLengths; row: RecordRow & Partial<EncodedRow> } {
  if (encoder?.trainer) {
    const row = encodeRow(read, encoder);
    if (row.problem) return { measured: { lengths: {}, failure: row }, row: read };
    if (row.sides.length === 0) return { measured: { lengths: {} }, row };
    const isTemplated = examplesOf(row.record)[0].kind === "conversation";
    return { measured: setEncodedLengths({ ...contentLengths(row.record, tokenizer), isTemplated }, row.sides), row };
  }
  const measured = contentLengths(read.record, tokenizer);
  const isConversation = examplesOf(read.record)[0].kind === "conversation";
  if (!encoder || (isConversation && !encoder.hasTemplate)) return { measured, row: read };
  measured.isTemplated = isConversation;
  const row = encodeRow(read, encoder);
  if (row.problem) {
    const { sequence: _longer, shorter_sequence: _shorter, ...lengths } = measured.lengths;
    return { measured: { ...measured, lengths, failure: row }, row: read };
  }
  setEncodedLengths(measured, row.sides);
  return { measured, row };
}

/** Of a pair, `sequence` is the longer side and `trained` counts both. */
export function setEncodedLengths(row: RowLengths, sides: Encoded[]): RowLengths {
  const { lengths } = row;
  setSequences(
    row,
    sides.map(({ ids }) => ids.length),
  );
  if (sides.some(({ images }) => images))
    row.images = sides.flatMap(({ images = [] }) => images.map(({ numTokens, size }) => ({ numTokens, size })));
  row.maskSource = sides.every(({ mask }) => mask) ? sides[0].maskSource : "unknown";
  if (row.maskSource === "unknown") return row;
  // A pair is useless once either side has no trained token, so the side that a cut reaches first decides.
  for (const { mask } of sides) {
    const first = mask?.indexOf(1) ?? -1;
    if (!mask || first < 0) continue;
    lengths.first_trained = Math.max(lengths.first_trained ?? 0, first + 1);
    lengths.last_trained_from_end = Math.max(lengths.last_trained_from_end ?? 0, mask.length - mask.lastIndexOf(1));
  }
  lengths.trained = sides.reduce((sum, side) => sum + (countTrained(side) ?? 0), 0);
  return row;
}

/** A role's measure comes once for each of its turns. */
export function lengthsByMeasure({ lengths, turns = [], images = [] }: RowLengths): [Measure, number][] {
  return [
    ...(Object.entries(lengths) as [Measure, number][]),
    ...turns.map(({ role, length }): [Measure, number] => [role, length]),
    ...images.flatMap(imageLengths),
  ];
}

export function imageLengths({ numTokens, size }: NonNullable<RowLengths["images"]>[number]): [Measure, number][] {
  return [
    ["image_tokens", numTokens],
    ["image_width", size.width],
    ["image_height", size.height],
  ];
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

export function sideLengths(sides: Encoded[]): SideLength[] {
  return sides.map((side) => ({ length: side.ids.length, numTrained: countTrained(side) }));
}

export const isUndesirable = (record: DataRecord): true | undefined =>
  (record.kind === "unpaired" && !record.label) || undefined;
