import type { Problem } from "../../../contracts/problem";
import { ProblemLog, type ProblemTally } from "../../../contracts/problem-log";
import type { RowBlock } from "../../datasets/dataset";
import type { Tokenizer } from "../../tokenizer/tokenizer";
import { plainText, promptText } from "../pair";
import type { SourceRules } from "../sources/item";
import { itemsOfRow } from "../sources/row-items";
import type { Source } from "../sources/source";
import { type CollationPlan, encodePair, type Sequence } from "./collator";

export interface CollateRules {
  source: Source;
  plan: CollationPlan;
  dropIdenticalAfterCut: boolean;
  maxProblems: number;
}

/** A chunk's sequences, end to end, since many small arrays are slow to cross threads. */
export interface EncodedBlock {
  ids: Uint32Array;
  typeIds: Uint8Array;
  lengths: number[];
  /** For each line that has any. */
  sequencesPerLine: number[];
  numCut: number;
  numIdenticalAfterCut: number;
  numSkipped: number;
  tally: ProblemTally;
}

/** The shapes that `collate` reads are pairs already, and these rules decide nothing for them. */
const AS_WRITTEN: SourceRules = { pairing: "all", ties: "keep", minMargin: 0, promptSuffix: "" };

export function encodeBlock(block: RowBlock, tokenizer: Tokenizer, rules: CollateRules): EncodedBlock {
  const log = new ProblemLog(rules.maxProblems);
  const sequences: Sequence[] = [];
  const sequencesPerLine: number[] = [];
  const counts = { numCut: 0, numIdenticalAfterCut: 0, numSkipped: 0 };
  let last = { prompt: "", ids: tokenizer.encode("") };
  for (let index = 0; index < block.numRows; index++) {
    const row = block.row(index);
    const items = itemsOfRow(row, rules.source, AS_WRITTEN);
    if (!Array.isArray(items) || items.length === 0) {
      const noPairs: Problem = { code: "invalid-row", severity: "error", message: "The row has no pair.", at: row.at };
      log.add(Array.isArray(items) ? noPairs : items);
      counts.numSkipped++;
      continue;
    }
    const numBefore = sequences.length;
    for (const item of items) {
      if (item.kind !== "pair") continue;
      const prompt = promptText(item.prompt);
      // A prompt's pairs follow one another.
      if (prompt !== last.prompt) last = { prompt, ids: tokenizer.encode(prompt) };
      const pair = encodePair(tokenizer, rules.plan, last.ids, [plainText(item.chosen), plainText(item.rejected)]);
      if (pair.isIdenticalAfterCut) {
        counts.numIdenticalAfterCut++;
        if (rules.dropIdenticalAfterCut) continue;
      }
      if (pair.isCut) counts.numCut++;
      sequences.push(pair.chosen, pair.rejected);
    }
    if (sequences.length > numBefore) sequencesPerLine.push(sequences.length - numBefore);
  }
  const tally = { counts: log.counts, problems: log.problems };
  return { ...joined(sequences, rules.plan.hasTypeIds), sequencesPerLine, ...counts, tally };
}

function joined(sequences: Sequence[], hasTypeIds: boolean): Pick<EncodedBlock, "ids" | "typeIds" | "lengths"> {
  const lengths = sequences.map(({ ids }) => ids.length);
  const ids = new Uint32Array(lengths.reduce((sum, length) => sum + length, 0));
  const typeIds = new Uint8Array(hasTypeIds ? ids.length : 0);
  let start = 0;
  for (const sequence of sequences) {
    ids.set(sequence.ids, start);
    if (hasTypeIds) typeIds.set(sequence.typeIds, start);
    start += sequence.ids.length;
  }
  return { ids, typeIds, lengths };
}

/** The sequences of each line. */
export function* linesOf({ ids, typeIds, lengths, sequencesPerLine }: EncodedBlock): Generator<Sequence[]> {
  let [next, start] = [0, 0];
  for (const count of sequencesPerLine) {
    yield lengths.slice(next, next + count).map((length) => {
      start += length;
      return { ids: ids.subarray(start - length, start), typeIds: typeIds.subarray(start - length, start) };
    });
    next += count;
  }
}
