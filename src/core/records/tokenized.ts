// Rows that are already tokenized, with all that their columns say about the loss and attention.

import { type Json, numberOf } from "../../json/value";
import { readList } from "./column";
import { weightOf } from "./loss";
import { IGNORED_LABEL, type Tokenized, type Unfollowed } from "./record";
import { RowFault } from "./row-fault";
import type { RowReader } from "./row-reader";
import { MASKS, WEIGHTS } from "./token-columns";

function isList(value: Json | undefined): boolean {
  return Array.isArray(value) || (typeof value === "string" && /^\s*\[/.test(value));
}

export function readTokenized(row: RowReader): Tokenized {
  const inputIds = readIds(row.list("input_ids", "a list of token ids"), row.pathOf("input_ids"), 0);
  const unfollowed: Unfollowed[] = [];
  const note = (path: string, what: string): number => unfollowed.push({ what, place: { path } });
  const listIn = (key: string): Json[] | undefined => {
    const value = row.cell(key);
    return isList(value) ? readList(value, key, "a list", row.mends) : undefined;
  };
  const weightsIn = (key: string): number[] | undefined => {
    const list = listIn(key);
    if (!list) return undefined;
    // verl's covers only the response, which ends the sequence.
    const before = key === "response_mask" ? Math.max(inputIds.length - list.length, 0) : 0;
    return [...new Array(before).fill(0), ...readWeights(list, key, inputIds.length - before)];
  };

  let labels = ownLabels(row, inputIds.length, listIn("shift_labels"));
  const hasOwnLabels = labels !== undefined;
  const leaveOut = (index: number): void => {
    labels ??= [...inputIds];
    labels[index] = IGNORED_LABEL;
  };
  for (const key of [...MASKS, ...WEIGHTS]) {
    const weights = weightsIn(key);
    if (!weights) continue;
    if (weights.some((weight) => weight !== 0 && weight !== 1))
      note(key, `"${key}" has weights that are neither 0 nor 1, and a label has no weight: they count as 1.`);
    if (!hasOwnLabels || WEIGHTS.includes(key)) {
      for (const [index, weight] of weights.entries()) if (weight === 0) leaveOut(index);
    } else if (weights.some((weight, index) => weight === 0 && labels?.[index] !== IGNORED_LABEL))
      note(key, `"${key}" leaves out tokens that have labels. The labels decide, as in TRL.`);
  }

  const attention = weightsIn("attention_mask");
  const start = attention ? attention.findIndex(Boolean) : 0;
  const end = attention ? attention.findLastIndex(Boolean) + 1 : inputIds.length;
  if (start < 0 && inputIds.length > 0)
    throw new RowFault("attention_mask", '"attention_mask" hides every token.', "Mend the mask, or drop the row.");
  if (attention?.slice(start, end).includes(0)) {
    note("attention_mask", '"attention_mask" hides tokens inside the row. They are not trained, but they are seen.');
    for (let index = start; index < end; index++) if (attention[index] === 0) leaveOut(index);
  }
  if (hasOwnLabels && labels?.some((label, index) => (index < start || index >= end) && label !== IGNORED_LABEL))
    note(row.pathOf("labels"), 'Padding that "attention_mask" hides has labels. It is left out, and they with it.');

  const packing = packedStarts(listIn("seq_lengths"), listIn("position_ids"), attention, start, end);
  if (packing) {
    const { key, starts } = packing;
    note(key, `"${key}" divides the row into sequences that must not see each other. It counts as one sequence.`);
    // Nothing before a sequence may predict its first token.
    for (const index of starts) leaveOut(index);
  }

  const record: Tokenized = { kind: "tokenized", inputIds: attention ? inputIds.slice(start, end) : inputIds };
  if (labels) record.labels = attention ? labels.slice(start, end) : labels;
  if (unfollowed.length > 0) record.unfollowed = unfollowed;
  return record;
}

function ownLabels(row: RowReader, numTokens: number, shifted: Json[] | undefined): number[] | undefined {
  const read = (list: Json[], path: string): number[] => {
    if (list.length === numTokens) return readIds(list, path, IGNORED_LABEL);
    const fix = "Give each token one label, with -100 where there is no loss.";
    throw new RowFault(path, `There are ${list.length} labels for ${numTokens} token ids.`, fix);
  };
  if (isList(row.get("labels"))) return read(row.list("labels", "a list of token ids"), row.pathOf("labels"));
  // transformers' `shift_labels` has each token's label one place earlier.
  return shifted && [IGNORED_LABEL, ...read(shifted, "shift_labels")].slice(0, numTokens);
}

/** Where each sequence after the first starts, as TRL, transformers and LLaMA-Factory mark a packed row. */
function packedStarts(
  lengths: Json[] | undefined,
  positions: Json[] | undefined,
  attention: number[] | undefined,
  start: number,
  end: number,
): { key: string; starts: number[] } | undefined {
  const where = (isStart: (index: number) => boolean): number[] =>
    Array.from({ length: Math.max(end - start - 1, 0) }, (_, index) => start + 1 + index).filter(isStart);
  let reached = start;
  const ends = lengths?.map((length) => {
    reached += numberOf(length) ?? 0;
    return reached;
  });
  const found = {
    seq_lengths: ends?.filter((index) => index > start && index < end),
    position_ids: positions && where((index) => numberOf(positions[index]) === 0 && attention?.[index] !== 0),
    attention_mask:
      attention?.some((value) => value > 1) && where((index) => attention[index] > Math.max(attention[index - 1], 1)),
  };
  for (const [key, starts] of Object.entries(found)) if (starts && starts.length > 0) return { key, starts };
  return undefined;
}

function readWeights(list: Json[], key: string, numTokens: number): number[] {
  if (list.length !== numTokens) {
    const message = `"${key}" has ${list.length} values for ${numTokens} token ids.`;
    throw new RowFault(key, message, "Give each token one value, or drop the row.");
  }
  return list.map((item, index) => {
    const weight = weightOf(item);
    if (weight !== undefined && Number.isFinite(weight)) return weight;
    throw new RowFault(`${key}[${index}]`, `"${key}[${index}]" is no number.`, "Make it 0 or 1, or drop the row.");
  });
}

function readIds(list: Json[], listPath: string, least: number): number[] {
  return list.map((item, index) => {
    const id = numberOf(item);
    if (id !== undefined && Number.isInteger(id) && id >= least && id < 2 ** 32) return id;
    const path = `${listPath}[${index}]`;
    throw new RowFault(path, `"${path}" is no token id.`, `Make it a whole number from ${least} up, or drop the row.`);
  });
}
