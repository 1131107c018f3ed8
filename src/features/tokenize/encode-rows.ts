import type { LengthOptions } from "../../contracts/options";
import type { Problem } from "../../contracts/problem";
import { ProblemLog, type ProblemTally } from "../../contracts/problem-log";
import { formatNumber } from "../../contracts/wording";
import type { RowBlock } from "../../core/datasets/dataset";
import { keptRange } from "../../core/encode/cut";
import type { Encoded, Encoder } from "../../core/encode/encoder";
import { toRecord } from "../../core/records/read";
import type { Shape } from "../../core/records/shape";
import { SequenceList, type Sequences } from "../../core/sequences/sequences";
import { ChunkFingerprint } from "../../pass/manifest";

export interface RowRules {
  shape: Shape;
  maxLength?: number;
  overflow: LengthOptions["overflow"] | "split";
  maxProblems: number;
  /** One more than the highest id. */
  numIds: number;
}

/** It is stored in parts. */
export interface EncodedRows {
  sequences: Sequences;
  /** The chunk's row, from 0, that each sequence came from. */
  rows: Uint32Array;
  totals: Record<"used" | "skipped" | "truncated" | "tokensCut" | "trainedTokens", number>;
  tally: ProblemTally;
  fingerprint: string;
}

type Fault = { problem: Omit<Problem, "at">; path?: string };

const fault = (code: string, severity: Problem["severity"], message: string, fix: string): Fault => ({
  problem: { code, severity, message, fix },
});

/** Turns chunks into sequences. It keeps its buffers between them. */
export class RowEncoder {
  private readonly list = new SequenceList();

  constructor(
    private readonly encoder: Encoder,
    private readonly rules: RowRules,
  ) {}

  encode(block: RowBlock): EncodedRows {
    const { list } = this;
    const log = new ProblemLog(this.rules.maxProblems);
    const fingerprint = new ChunkFingerprint(block);
    const totals = { used: 0, skipped: 0, truncated: 0, tokensCut: 0, trainedTokens: 0 };
    const rows: number[] = [];
    list.clear();
    for (let index = 0; index < block.numRows; index++) {
      const row = block.row(index);
      const encoded = row.problem ? row : this.encodeRow(row.value);
      if ("ids" in encoded) fingerprint.add(encoded.text);
      const failure: Fault | undefined = "ids" in encoded ? this.keep(encoded, totals) : encoded;
      while (rows.length < list.numRows) rows.push(index);
      if (!failure) totals.used++;
      else {
        if (failure.problem.severity === "error") totals.skipped++;
        log.add({ at: failure.path ? { ...row.at, path: failure.path } : row.at, ...failure.problem });
      }
    }
    const { ids, mask, offsets } = list.sequences;
    for (let index = 0; index < mask.length; index++) totals.trainedTokens += mask[index];
    return {
      sequences: { ids: ids.slice(), mask: mask.slice(), offsets: offsets.slice() },
      rows: Uint32Array.from(rows),
      totals,
      tally: { counts: log.counts, problems: log.problems },
      fingerprint: fingerprint.finish(),
    };
  }

  private encodeRow(value: Parameters<typeof toRecord>[0]): Encoded | Fault {
    const outcome = toRecord(value, this.rules.shape);
    if ("problem" in outcome) return outcome;
    const { record } = outcome;
    if (record.kind === "preference" || record.kind === "unpaired") {
      return fault("invalid-row", "error", "The row is a preference, not one example.", "Remove it.");
    }
    const stray = record.kind === "tokenized" ? record.inputIds.find((id) => id >= this.rules.numIds) : undefined;
    if (stray === undefined) return this.encoder.encode(record);
    const message = `The id ${stray} is not in this tokenizer's vocabulary.`;
    return fault("invalid-row", "error", message, "Name the tokenizer that made these ids.");
  }

  private keep({ ids, mask }: Encoded, totals: EncodedRows["totals"]): Fault | undefined {
    const { maxLength, overflow } = this.rules;
    if (!mask) {
      const message = "The tokens of the answers cannot be told from the rest with this tokenizer and template.";
      return fault("no-mask", "error", message, "Add generation blocks to the template, or pass --train-on all.");
    }
    const { start, end } = keptRange(
      ids.length,
      overflow === "split" ? { overflow: "right" } : { maxLength, overflow },
    );
    if (end === 0 && ids.length > 0) {
      const message = `The row has ${formatNumber(ids.length)} tokens, more than the maximum length, and is dropped.`;
      return fault("too-long", "warning", message, "Raise --max-length, or choose another --overflow.");
    }
    const before = this.list.numTokens;
    for (let from = start, step = maxLength ?? ids.length; from < end; from += step) {
      const to = Math.min(from + step, end);
      let firstTrained = from;
      while (firstTrained < to && mask[firstTrained] === 0) firstTrained++;
      // A sequence with no label gives no gradient, and a batch of them gives a loss of NaN.
      if (firstTrained < to) this.list.add(ids, mask, from, to);
    }
    const numKept = this.list.numTokens - before;
    if (numKept === 0) {
      return mask.includes(1)
        ? fault(
            "no-trained-tokens",
            "warning",
            "The cut leaves no trained token, so the row is dropped.",
            "Raise --max-length.",
          )
        : fault("no-trained-tokens", "warning", "The row has no trained token, and is dropped.", "Give it an answer.");
    }
    if (numKept < ids.length) totals.truncated++;
    totals.tokensCut += ids.length - numKept;
    return undefined;
  }
}
