// What a turn says about its own loss, under each trainer's names.

import { field, isObject, type Json, numberOf } from "../../json/value";
import { isFilled } from "./column";
import { partText } from "./content";
import type { Example, Message, Unfollowed } from "./record";

/** axolotl's two, LLaMA-Factory's and verl's. These trainers train a turn of any role that has one set. */
const KEYS_OF_ANY_ROLE = ["train", "training", "loss_weight", "loss_mask"];
/** OpenAI's and ms-swift's two, which count only on answers. */
const KEYS_OF_ANSWERS = ["weight", "loss", "loss_scale"];
const WEIGHT_KEYS = [...KEYS_OF_ANY_ROLE, ...KEYS_OF_ANSWERS];
/** axolotl's lists of `{begin_offset, end_offset, train}`. */
const DETAIL_KEYS = ["train_detail", "train_details", "training_detail", "training_details"];
const PART_KEYS = ["train", "weight"];

export const LOSS_KEYS: ReadonlySet<string> = new Set([...WEIGHT_KEYS, ...DETAIL_KEYS]);

export interface TurnLoss {
  /** Absent where the turn's role decides. */
  isTrained?: boolean;
  /** The stretches `[start, end)` of the turn's text that are left out, in order. */
  untrained?: { start: number; end: number }[];
  unfollowed: { key: string; what: string }[];
}

/** A spreadsheet writes "FALSE" and "0" as text. */
export function weightOf(value: Json | undefined): number | undefined {
  if (typeof value === "boolean") return Number(value);
  if (typeof value !== "string") return numberOf(value);
  const text = value.trim().toLowerCase();
  if (text === "true" || text === "false") return Number(text === "true");
  return /^\d+(\.\d+)?$/.test(text) ? Number(text) : undefined;
}

function speaksOfLoss(message: Message): boolean {
  for (const key in message) if (key !== "role" && key !== "content" && LOSS_KEYS.has(key)) return true;
  const { content } = message;
  return (
    Array.isArray(content) && content.some((part) => isObject(part) && PART_KEYS.some((key) => isFilled(part[key])))
  );
}

/** Nothing for a turn that does not speak of its loss, as most do not. */
export function lossOf(message: Message): TurnLoss | undefined {
  if (!speaksOfLoss(message)) return undefined;
  const loss: TurnLoss = { unfollowed: [] };
  const read = (key: string, value: Json | undefined): boolean | undefined => {
    if (!isFilled(value)) return undefined;
    const weight = weightOf(value);
    const name = key.replace(/^.*\.|\[\d+\]$/g, "");
    if (weight === undefined) loss.unfollowed.push({ key, what: `"${name}" is no number or boolean, and is ignored.` });
    else if (weight !== 0 && weight !== 1)
      loss.unfollowed.push({ key, what: `"${name}" is neither 0 nor 1, and a label has no weight: it counts as 1.` });
    return weight === undefined ? undefined : weight !== 0;
  };
  const parts = Array.isArray(message.content) ? message.content : [message.content ?? ""];
  const isPartTrained = parts.map((part, index) =>
    PART_KEYS.every((key) => !isObject(part) || read(`content[${index}].${key}`, part[key]) !== false),
  );
  for (const key of WEIGHT_KEYS) {
    const value = field(message, key);
    if (Array.isArray(value) && value.length === parts.length) {
      // ms-swift gives each piece of an answer a weight of its own.
      for (const [index, item] of value.entries())
        if (read(`${key}[${index}]`, item) === false) isPartTrained[index] = false;
      if (weightOf(value.at(-1)) === 0 && !isPartTrained.includes(true)) loss.isTrained = false;
      continue;
    }
    const isTrained = read(key, value);
    if (isTrained && message.role !== "assistant" && KEYS_OF_ANSWERS.includes(key))
      loss.unfollowed.push({ key, what: `"${key}" asks to train a turn that is no answer, and is ignored.` });
    else if (isTrained !== undefined && loss.isTrained !== false) loss.isTrained = isTrained;
  }
  const texts = parts.map((part) => partText(part) ?? "");
  let end = 0;
  const untrained = texts.flatMap(({ length }, index) => {
    end += length;
    return isPartTrained[index] ? [] : [{ start: end - length, end }];
  });
  const detailKey = DETAIL_KEYS.find((key) => isFilled(field(message, key)));
  const outside = detailKey && outsideDetails(message[detailKey] as Json, texts.join(""));
  if (outside) untrained.push(...outside);
  else if (detailKey)
    loss.unfollowed.push({ key: detailKey, what: `"${detailKey}" is no list of offsets, and is ignored.` });
  if (outside || parts.some((part) => isObject(part) && weightOf(part.train) === 1)) loss.isTrained ??= true;
  if (untrained.length > 0) loss.untrained = untrained.sort((a, b) => a.start - b.start);
  return loss;
}

/** What no detail marks as trained. Offsets count code points, and `end_offset` is the last one inside. */
function outsideDetails(details: Json, text: string): TurnLoss["untrained"] {
  if (!Array.isArray(details) || !details.every(isObject)) return undefined;
  const offsets = [0];
  for (const character of text) offsets.push(offsets[offsets.length - 1] + character.length);
  const trained: { start: number; end: number }[] = [];
  for (const detail of details) {
    const [first, last] = [numberOf(detail.begin_offset), numberOf(detail.end_offset)];
    if (first === undefined || last === undefined || first < 0 || last < first) return undefined;
    if (weightOf(detail.train))
      trained.push({ start: offsets[first] ?? text.length, end: offsets[last + 1] ?? text.length });
  }
  const outside: { start: number; end: number }[] = [];
  let reached = 0;
  for (const { start, end } of [
    ...trained.sort((a, b) => a.start - b.start),
    { start: text.length, end: text.length },
  ]) {
    if (start > reached) outside.push({ start: reached, end: start });
    reached = Math.max(reached, end);
  }
  return outside;
}

/** All that an example says about the loss or attention, and that its ids and labels do not follow. */
export function unfollowedIn(example: Example): Unfollowed[] {
  if (example.kind === "tokenized") return example.unfollowed ?? [];
  if (example.kind !== "conversation") return [];
  const all: Unfollowed[] = [];
  for (let turn = 0; turn < example.messages.length; turn++)
    for (const { key, what } of lossOf(example.messages[turn])?.unfollowed ?? [])
      all.push({ what, place: { turn, key } });
  return all;
}
