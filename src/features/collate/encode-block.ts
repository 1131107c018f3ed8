import type { Problem } from "../../contracts/problem";
import type { SourceRules } from "../../core/comparisons/item";
import { plainText, promptText } from "../../core/comparisons/pair";
import type { Source } from "../../core/comparisons/source";
import { createTokenizer, type TokenizerSpec } from "../../core/tokenizer/load";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import type { ChunkRows } from "../../pass/chunk-rows";
import { comparisonRows } from "../../pass/comparison-rows";
import { definePass } from "../../pass/pass";
import { type CollationPlan, encodePair, type Sequence } from "./collator";

interface CollateRules {
  tokenizer: TokenizerSpec;
  plan: CollationPlan;
  dropIdenticalAfterCut: boolean;
}

/** A chunk's sequences, end to end, since many small arrays are slow to cross threads. */
interface EncodedBlock {
  ids: Uint32Array;
  typeIds: Uint8Array;
  lengths: number[];
  /** For each line that has any. */
  sequencesPerLine: number[];
  numCut: number;
  numIdenticalAfterCut: number;
}

/** The shapes that `collate` reads are pairs already, and these rules decide nothing for them. */
const AS_WRITTEN: SourceRules = { pairing: "all", ties: "keep", minMargin: 0, promptSuffix: "" };

/** Sequences written in place, one after another: to allocate each would cost as much as to tokenize it. */
class Sequences {
  lengths: number[] = [];
  private ids = new Uint32Array(1 << 19);
  private typeIds = new Uint8Array(this.ids.length);
  private size = 0;

  readonly roomFor = (length: number): Sequence => {
    const start = this.size;
    this.size += length;
    this.lengths.push(length);
    if (this.size > this.ids.length) {
      const { ids, typeIds } = this;
      [this.ids, this.typeIds] = [new Uint32Array(this.size * 2), new Uint8Array(this.size * 2)];
      this.ids.set(ids);
      this.typeIds.set(typeIds);
    }
    return { ids: this.ids.subarray(start, this.size), typeIds: this.typeIds.subarray(start, this.size) };
  };

  dropLast(count: number): void {
    for (const length of this.lengths.splice(-count)) this.size -= length;
  }

  /** Gives copies, and starts again. */
  take(hasTypeIds: boolean): Pick<EncodedBlock, "ids" | "typeIds" | "lengths"> {
    const { ids, typeIds, lengths, size } = this;
    [this.lengths, this.size] = [[], 0];
    return { ids: ids.slice(0, size), typeIds: typeIds.slice(0, hasTypeIds ? size : 0), lengths };
  }
}

export const collatePass = definePass({
  job: "collate",
  phase: "Collating",
  async start(rules: CollateRules) {
    const [tokenizer, sequences] = [await createTokenizer(rules.tokenizer), new Sequences()];
    return { chunk: (rows: ChunkRows<Source>) => encodeBlock(rows, tokenizer, rules, sequences) };
  },
});

function encodeBlock(
  rows: ChunkRows<Source>,
  tokenizer: Tokenizer,
  rules: CollateRules,
  sequences: Sequences,
): EncodedBlock {
  const { lengths } = sequences;
  const sequencesPerLine: number[] = [];
  const counts = { numCut: 0, numIdenticalAfterCut: 0 };
  let last = { prompt: "", ids: tokenizer.encode("") };
  for (const { row, items } of comparisonRows(rows, AS_WRITTEN)) {
    if (!Array.isArray(items) || items.length === 0) {
      const noPairs: Problem = { code: "invalid-row", severity: "error", message: "The row has no pair.", at: row.at };
      rows.skip(Array.isArray(items) ? noPairs : items);
      continue;
    }
    const numBefore = lengths.length;
    for (const item of items) {
      if (item.kind !== "pair") continue;
      const prompt = promptText(item.prompt);
      // A prompt's pairs follow one another.
      if (prompt !== last.prompt) last = { prompt, ids: tokenizer.encode(prompt) };
      const answers = [plainText(item.chosen), plainText(item.rejected)] as const;
      const pair = encodePair(tokenizer, rules.plan, last.ids, answers, sequences.roomFor);
      if (pair.isIdenticalAfterCut) counts.numIdenticalAfterCut++;
      if (pair.isIdenticalAfterCut && rules.dropIdenticalAfterCut) sequences.dropLast(2);
      else if (pair.isCut) counts.numCut++;
    }
    if (lengths.length > numBefore) sequencesPerLine.push(lengths.length - numBefore);
  }
  return { ...sequences.take(rules.plan.hasTypeIds), sequencesPerLine, ...counts };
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
