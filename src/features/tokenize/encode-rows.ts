import { refuseOption, setOption } from "../../contracts/errors";
import type { LengthOptions } from "../../contracts/options";
import type { Problem } from "../../contracts/problem";
import { formatNumber } from "../../contracts/wording";
import { createEncoder, type EncoderSpec } from "../../core/encode/create";
import { countTrained, cutIntoSequences, imagesIn, keptRange, keptRanges } from "../../core/encode/cut";
import type { Encoded, Encoder, MediaFault, TokenRange } from "../../core/encode/encoder";
import { examplesOf } from "../../core/records/record";
import { type KeptImage, SequenceList, type Sequences } from "../../core/sequences/sequences";
import type { ChunkRows } from "../../pass/chunk-rows";
import { definePass } from "../../pass/pass";
import type { EncodedRow } from "../../pass/row";

export interface TokenizeSetup {
  model: EncoderSpec;
  maxLength?: number;
  overflow: LengthOptions["overflow"] | "split";
  /** One more than the highest id. */
  numIds: number;
  hasImageColumn?: boolean;
}

/** It is stored in parts. */
export interface EncodedRows {
  sequences: Sequences;
  /** The chunk's row, from 0, that each sequence came from. */
  rows: Uint32Array;
  totals: Record<"truncated" | "tokensCut" | "trainedTokens", number>;
}

type Fault = Omit<Problem, "at">;

const fault = (
  code: Fault["code"],
  severity: Fault["severity"],
  message: string,
  fix: string,
  action?: Fault["action"],
): Fault => ({ code, severity, message, fix, action });

export const tokenizePass = definePass({
  job: "tokenize",
  phase: "Tokenizing",
  async start(setup: TokenizeSetup) {
    const encoder = new RowEncoder(await createEncoder(setup.model), setup);
    return { chunk: (rows) => encoder.encode(rows) };
  },
});

/** Bytes are copied, since a view would take its whole file across threads. */
function keptImages(encoded: Encoded, ranges: TokenRange[]): KeptImage[] {
  return ranges
    .flatMap((range) => imagesIn(encoded, range))
    .map(({ location }) =>
      "bytes" in location
        ? { bytes: new Uint8Array(location.bytes) }
        : { path: "path" in location ? location.path : location.address },
    );
}

function lacksImage({ record }: EncodedRow): (fault: MediaFault) => boolean {
  const hasImages = examplesOf(record).some((one) => "media" in one && one.media?.some(({ kind }) => kind === "image"));
  return ({ code, severity }) => severity === "error" || (code === "media-not-counted" && hasImages);
}

/** Turns chunks into sequences. It keeps its buffers between them. */
class RowEncoder {
  private readonly list = new SequenceList();

  constructor(
    private readonly encoder: Encoder,
    private readonly rules: TokenizeSetup,
  ) {}

  encode(chunk: ChunkRows): EncodedRows {
    const { list } = this;
    const totals = { truncated: 0, tokensCut: 0, trainedTokens: 0 };
    const rows: number[] = [];
    list.clear();
    for (const row of chunk.encoded(this.encoder)) {
      chunk.addToFingerprint(row.sides[0].text);
      // Its fault has been noted already. Ids that lack an image's tokens would stop the run.
      if (this.encoder.images.processor && row.sides[0].mediaFaults?.some(lacksImage(row))) {
        chunk.skip();
        continue;
      }
      const failure = this.strayId(row) ?? this.keepRow(row, totals);
      while (rows.length < list.numRows) rows.push(row.at.row - 1);
      if (failure) chunk[failure.severity === "error" ? "skip" : "drop"]({ ...failure, at: row.at });
    }
    const { ids, mask, labels, images, offsets } = list.sequences;
    totals.trainedTokens = countTrained({ mask }) ?? 0;
    return {
      sequences: {
        ids: ids.slice(),
        mask: mask.slice(),
        ...(labels && { labels: labels.slice() }),
        ...(images && { images }),
        offsets: offsets.slice(),
      },
      rows: Uint32Array.from(rows),
      totals,
    };
  }

  private strayId({ record }: EncodedRow): Fault | undefined {
    const stray = record.kind === "tokenized" ? record.inputIds.find((id) => id >= this.rules.numIds) : undefined;
    if (stray === undefined) return undefined;
    const message = `The id ${stray} is not in this tokenizer's vocabulary.`;
    return fault("invalid-row", "error", message, "Name the tokenizer that made these ids.");
  }

  private keepRow({ sides }: EncodedRow, totals: EncodedRows["totals"]): Fault | undefined {
    const [side] = sides;
    if (sides.length > 1)
      return fault("wrong-shape", "error", "The trainer reads this row as a pair.", "Use collate for pairs.");
    const refusal = this.imageFault(side);
    if (refusal) return refusal;
    if (!side.kept) return this.keep(side, totals);
    const sequences = cutIntoSequences(side, { overflow: "right" });
    if (sequences.length === 1 && !sequences[0].mask?.includes(1) && side.mask?.includes(1)) {
      const message = "The cut leaves no trained token, so the row is dropped.";
      return fault("no-trained-tokens", "warning", message, "Raise the maximum length.");
    }
    const images = side.images && keptImages(side, side.kept);
    const failures = sequences.map((sequence) => this.keep(sequence, totals, images));
    if (failures.every(Boolean)) return failures[0];
    const numCut = sequences.reduce((left, { ids }) => left - ids.length, side.ids.length);
    totals.truncated += Number(numCut > 0);
    totals.tokensCut += numCut;
    return undefined;
  }

  private imageFault(side: Encoded): Fault | undefined {
    if (!side.images) return undefined;
    const { maxLength, overflow, hasImageColumn } = this.rules;
    if (!hasImageColumn) {
      const message = "A row has images, and the output has no column for them, since the first rows had none.";
      refuseOption(message, "Ask for that column.", setOption("withImages", true));
    }
    const step = overflow === "split" ? maxLength : undefined;
    const ranges = keptRanges(side, overflow === "split" ? { overflow: "right" } : { maxLength, overflow });
    const isCut = ({ start, end }: TokenRange): boolean =>
      (step !== undefined && Math.floor(start / step) !== Math.floor((end - 1) / step)) ||
      ranges.some((range) => [range.start, range.end].some((edge) => start < edge && edge < end));
    if (!side.images.some(isCut)) return undefined;
    const message = "The cut falls inside an image, so the row is dropped.";
    return fault("image-cut", "warning", message, "Raise the maximum length.", setOption("maxLength"));
  }

  /** `images` are those that a trainer's cut has kept. */
  private keep(encoded: Encoded, totals: EncodedRows["totals"], images?: KeptImage[]): Fault | undefined {
    const { ids, mask, labels } = encoded;
    const { maxLength, overflow } = this.rules;
    if (!mask) {
      const message = "The tokens of the answers cannot be told from the rest with this tokenizer and template.";
      return fault(
        "no-mask",
        "error",
        message,
        "Add generation blocks to the template, or train on all tokens.",
        setOption("trainOn", "all"),
      );
    }
    const { start, end } = keptRange(
      ids.length,
      overflow === "split" ? { overflow: "right" } : { maxLength, overflow },
    );
    if (end === 0 && ids.length > 0) {
      const message = `The row has ${formatNumber(ids.length)} tokens, more than the maximum length, and is dropped.`;
      return fault(
        "too-long",
        "warning",
        message,
        "Cut such rows instead, or raise the maximum length.",
        setOption("maxLength"),
      );
    }
    const before = this.list.numTokens;
    for (let from = start, step = maxLength ?? ids.length; from < end; from += step) {
      const to = Math.min(from + step, end);
      let firstTrained = from;
      while (firstTrained < to && mask[firstTrained] === 0) firstTrained++;
      // A sequence with no label gives no gradient, and a batch of them gives a loss of NaN.
      if (firstTrained === to) continue;
      this.list.add(ids, mask, from, to, labels);
      if (images || encoded.images) this.list.setImages(images ?? keptImages(encoded, [{ start: from, end: to }]));
    }
    const numKept = this.list.numTokens - before;
    if (numKept === 0) {
      return mask.includes(1)
        ? fault(
            "no-trained-tokens",
            "warning",
            "The cut leaves no trained token, so the row is dropped.",
            "Raise the maximum length.",
            setOption("maxLength"),
          )
        : fault("no-trained-tokens", "warning", "The row has no trained token, and is dropped.", "Give it an answer.");
    }
    if (numKept < ids.length) totals.truncated++;
    totals.tokensCut += ids.length - numKept;
    return undefined;
  }
}
