// Ids and labels in the one form in which predicted and saved rows are compared.
import { createHash } from "node:crypto";
import type { Encoded } from "../../core/encode/encoder";
import { IGNORED_LABEL } from "../../core/records/record";

export interface Sequence {
  ids: Uint32Array;
  /** Absent where only ids are compared. */
  labels?: Int32Array;
}

/** One sequence, or a pair's chosen and rejected. */
export type Sides = Sequence[];

export function sequenceOf({ ids, mask, labels }: Encoded, withLabels: boolean): Sequence {
  if (!withLabels) return { ids: ids.slice() };
  return {
    ids: ids.slice(),
    labels: labels?.slice() ?? Int32Array.from(ids, (id, at) => (mask?.[at] ? id : IGNORED_LABEL)),
  };
}

/** No loss is taken at a sequence's first token, and trainers label it as they like. */
export function digestOf(sides: Sides): string {
  const hash = createHash("sha1");
  for (const { ids, labels } of sides) {
    hash.update(`${ids.length} `).update(ids);
    if (labels) hash.update(labels.subarray(1));
  }
  return hash.digest("base64");
}
