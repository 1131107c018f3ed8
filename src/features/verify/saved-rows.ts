// Reads the forms in which trainers save ids and labels.

import { IGNORED_LABEL } from "../../core/records/record";
import { field, isObject, type Json, type JsonObject } from "../../json/value";
import type { Sequence, Sides } from "./sequences";

/** What a dataset's first row tells of all. */
export interface SavedForm {
  /** `sides`: each side of a pair is whole. `parts`: TRL's prompt and two answers, which it joins and cuts later. */
  kind: "single" | "sides" | "parts";
  hasLabels: boolean;
}

const MASKS = ["completion_mask", "assistant_masks", "assistant_mask"];
const SIDES = ["chosen", "rejected"];

function numbersAt(row: JsonObject, ...keys: string[]): number[] | undefined {
  const value = keys.map((key) => field(row, key)).find(Array.isArray);
  return value?.every((item) => typeof item === "number") ? value : undefined;
}

export function formOf(row: Json): SavedForm | undefined {
  if (!isObject(row)) return undefined;
  if (numbersAt(row, "chosen_labels")) return { kind: "sides", hasLabels: true };
  if (numbersAt(row, "prompt_ids", "prompt_input_ids")) return { kind: "parts", hasLabels: true };
  if (numbersAt(row, "chosen_input_ids")) return { kind: "sides", hasLabels: false };
  return numbersAt(row, "input_ids") && { kind: "single", hasLabels: numbersAt(row, "labels", ...MASKS) !== undefined };
}

/** A packed row holds several. Nothing if the row has not the form. */
export function savedSides(row: Json, { kind, hasLabels }: SavedForm): Sides[] | undefined {
  if (!isObject(row)) return undefined;
  if (kind === "single") return sequencesIn(row, "", hasLabels)?.map((sequence) => [sequence]);
  const sides = SIDES.map((side) =>
    kind === "sides" ? sequencesIn(row, `${side}_`, hasLabels)?.[0] : joined(row, side),
  );
  return sides.every((side) => side !== undefined) ? [sides] : undefined;
}

function joined(row: JsonObject, side: string): Sequence | undefined {
  const [prompt, answer] = ["prompt", side].map((part) => numbersAt(row, `${part}_ids`, `${part}_input_ids`));
  if (!prompt || !answer) return undefined;
  const ids = Uint32Array.from(prompt.concat(answer));
  return { ids, labels: Int32Array.from(ids).fill(IGNORED_LABEL, 0, prompt.length) };
}

function sequencesIn(row: JsonObject, prefix: string, hasLabels: boolean): Sequence[] | undefined {
  const ids = numbersAt(row, `${prefix}input_ids`);
  if (!ids) return undefined;
  const masks = MASKS.flatMap((key) => [numbersAt(row, key)].filter((mask) => mask !== undefined));
  const labels =
    numbersAt(row, `${prefix}labels`) ?? ids.map((id, at) => (masks.every((mask) => mask[at]) ? id : IGNORED_LABEL));
  if (labels.length !== ids.length) return undefined;
  const attention = numbersAt(row, `${prefix}attention_mask`);
  const positions = numbersAt(row, `${prefix}position_ids`);
  let total = 0;
  const ends = new Set(numbersAt(row, "seq_lengths")?.map((length) => (total += length)));
  const sequences: Sequence[] = [];
  for (let start = 0, end = 1; end <= ids.length; end++) {
    const goesOn =
      end < ids.length && !ends.has(end) && positions?.[end] !== 0 && attention?.[end] === attention?.[start];
    if (goesOn) continue;
    // A pack's padding may be attended to, with the position 0 for each of its tokens.
    const isPadding =
      attention?.[start] === 0 || (end - start === 1 && ids.length > 1 && labels[start] === IGNORED_LABEL);
    if (!isPadding) {
      const own = hasLabels ? Int32Array.from(labels.slice(start, end)) : undefined;
      sequences.push({ ids: Uint32Array.from(ids.slice(start, end)), labels: own });
    }
    start = end;
  }
  return sequences;
}
