import { InputError, refuseOption, setOption } from "../../contracts/errors";
import type { JobOptions, JobResult } from "../../contracts/job";
import type { tokenizeJob } from "../../contracts/prepare";
import type { ProblemTally } from "../../contracts/problem-log";
import type { TokenizerInfo } from "../../contracts/tokenizer";
import type { TrainerInfo } from "../../contracts/trainers";
import { formatCount } from "../../contracts/wording";
import type { EncoderSpec } from "../../core/encode/spec";
import { examplesOf } from "../../core/records/record";
import { openSequenceFile, type SequenceFormat } from "../../core/sequences/sequence-file";
import { SplitWriter } from "../../core/sequences/split-writer";
import { isValidationRow } from "../../core/sequences/validation-split";
import { tokenizerName } from "../../model/load-tokenizer";
import { filtered } from "../../pass/filter";
import { describeInputs, type InputFiles, writeManifest } from "../../pass/manifest";
import { type PassSetup, workOf } from "../../pass/pass";
import { type Counted, PassRun } from "../../pass/pass-run";
import { readRow } from "../../pass/row";
import { type Source, shapesOf } from "../../pass/source";
import { openTraining } from "../../pass/training";
import { runWhole, type ShardedJob } from "../../worker/sharded";
import { type EncodedRows, type TokenizeSetup, tokenizePass } from "./encode-rows";
import { sequenceFormatOf, stageOutputs } from "./token-outputs";

type Options = JobOptions<typeof tokenizeJob>;
type Result = JobResult<typeof tokenizeJob>;

interface Plan {
  inputs: InputFiles;
  tokenizer: TokenizerInfo;
  trainer?: TrainerInfo;
  /** What the manifest says of the tokenizer and its template. */
  model: { name: string; fingerprint: string };
  numIds: number;
  /** Whether some tokens may be outside the loss. */
  hasMask: boolean;
  hasImages?: boolean;
}

type ChunkOfVersion1 = EncodedRows & {
  totals: { used: number; skipped: number };
  tally: ProblemTally;
  fingerprint: string;
};

export const sharded: ShardedJob<typeof tokenizeJob, Plan, PassSetup<TokenizeSetup>, Counted<EncodedRows>> = {
  partVersion: 2,
  upgrade(value: ChunkOfVersion1, numRows) {
    const {
      tally,
      fingerprint,
      totals: { used, skipped },
    } = value;
    return {
      value,
      rows: { ...tally, fingerprint, numUsed: used, numSkipped: skipped, numDropped: numRows - used - skipped },
      source: 0,
    };
  },

  async plan(options, context) {
    const { model, sources, data } = await openTraining(options, context);
    const trainer = model.trainer?.info;
    const { maxLength, overflow } = trainer
      ? { maxLength: trainer.max_length ?? undefined, overflow: "right" as const }
      : options;
    if (maxLength === undefined && (options.pack || overflow === "split")) {
      const message = `${options.pack ? "Packing" : "Splitting long rows"} needs a maximum length.`;
      refuseOption(message, undefined, setOption("maxLength"));
    }
    const shapes = sources.flatMap((source) => shapesOf(source)).map(({ name }) => name);
    const shape = sources[0].reading;
    const numIds = model.tokenizer.info.vocab_size;
    const hasImages = options.withImages || (await startsWithImages(sources, model));
    if (hasImages && /\.bin$/i.test(options.out)) {
      const message = "A .bin file holds only ids, and the images' tokens are of no use without the images.";
      refuseOption(message, "Write a folder or a .parquet file.");
    }
    // A trainer has made its own cut.
    const setup = { model, maxLength: trainer ? undefined : maxLength, overflow, numIds, hasImageColumn: hasImages };
    const taken = await filtered(sources, options.where, { model: () => model });
    const work = workOf(tokenizePass, { ...taken, setup }, { ...options, data });
    if (shape.name.endsWith("preference")) {
      throw new InputError({
        code: "wrong-shape",
        message: "These rows are preferences, and tokenize writes one sequence for each row.",
        fix: "Use collate for pairs, or train on one side.",
        action: setOption("map", { messages: "chosen" }),
        at: { file: data },
      });
    }
    if (shape.name === "prompt_only") {
      throw new InputError({
        code: "wrong-shape",
        message: "These rows are prompts with no answer, so no token of theirs would be trained.",
        fix: "Render them to get their ids.",
        action: { kind: "run-job", job: "render" },
        at: { file: data },
      });
    }
    const inputs = await describeInputs(sources[0].where, work.dataset, { hashFiles: true });
    const { info, config } = model.tokenizer;
    if (
      config.specialTokens.eos_token === undefined &&
      shapes.some((name) => /^(text|prompt_completion)$/.test(name))
    ) {
      const message = "The tokenizer names no eos token, so nothing marks where a row ends.";
      const fix = "Set eos_token in its tokenizer_config.json.";
      context.warn({ code: "missing-eos", severity: "warning", message, fix, at: { file: info.name } });
    }
    return {
      plan: {
        inputs,
        trainer,
        tokenizer: info,
        model: { name: tokenizerName(info.name), fingerprint: model.fingerprint },
        numIds,
        hasImages,
        hasMask: shapes.some((name) => name !== "text") && options.trainOn !== "all",
      },
      work,
      fingerprint: model.fingerprint,
    };
  },

  async reduce(plan, read, given, context) {
    const { trainer } = plan;
    const data = given.data ?? given.trainerConfig ?? "";
    const options = { ...given, data, maxLength: trainer ? (trainer.max_length ?? undefined) : given.maxLength };
    const written = sequenceFormatOf(options, plan.numIds);
    const { splits, manifest } = await stageOutputs(options, written, context);
    if (written.format === "bin" && plan.hasMask) {
      const message = "A .bin file holds no labels, so the model will be trained on the prompts too.";
      const fix = "Write a folder or a .parquet file to keep the mask, or train on all tokens.";
      context.warn({
        code: "mask-lost",
        severity: "warning",
        message,
        fix,
        action: setOption("trainOn", "all"),
        at: { file: options.out },
      });
    }
    const writers: SplitWriter[] = [];
    try {
      for (const { staged } of splits) {
        writers.push(
          new SplitWriter(
            await openSequenceFile(staged, written, plan.hasImages),
            options.pack ? options.maxLength : undefined,
          ),
        );
      }
      const rows = new PassRun(read(), options);
      const totals = await distribute(rows, writers, options);
      const sha256: Record<string, string> = {};
      for (const [index, writer] of writers.entries()) sha256[splits[index].dataFile] = await writer.close();
      requireRows(rows, writers, options);
      const figures = figuresOf(writers, totals, rows, written, options);
      const bySplit = (pathOf: (split: (typeof splits)[number]) => string): Result["splits"] => {
        const [train, validation] = writers.map(({ numRows, numSequences, numTokens }, index) => ({
          path: pathOf(splits[index]),
          num_rows: numRows,
          num_sequences: numSequences,
          num_tokens: numTokens,
        }));
        return { train, validation };
      };
      await writeManifest(manifest, {
        job: "tokenize",
        inputs: { ...plan.inputs, ...rows.rowsRead },
        options: optionsUsed(options, plan),
        facts: { ...figures, splits: bySplit(({ dataFile }) => dataFile) },
        sha256,
      });
      const { tokenizer } = plan;
      return { path: options.out, tokenizer, trainer, ...rows.report, ...figures, splits: bySplit(({ path }) => path) };
    } finally {
      for (const writer of writers) await writer.abandon();
    }
  },
};

export const run = runWhole(sharded);

async function startsWithImages(sources: Source[], { processor }: EncoderSpec): Promise<boolean> {
  if (!processor || "cause" in processor) return false;
  for (const { dataset, reading, columns } of sources) {
    const records = (await dataset.sample(columns)).flatMap((given) => {
      const row = readRow(given, reading);
      return row.problem ? [] : examplesOf(row.record);
    });
    if (records.some((one) => "media" in one && one.media?.some(({ kind }) => kind === "image"))) return true;
  }
  return false;
}

/** Gives each sequence to its split's writer. */
async function distribute(
  rows: PassRun<EncodedRows>,
  writers: SplitWriter[],
  { validation, seed }: Options,
): Promise<EncodedRows["totals"]> {
  const totals = { truncated: 0, tokensCut: 0, trainedTokens: 0 };
  for await (const { result, origin } of rows) {
    for (const name of Object.keys(totals) as (keyof typeof totals)[]) totals[name] += result.totals[name];
    const sides = result.rows.map((row) => Number(isValidationRow(origin.rowsBefore + row, validation, seed)));
    for (let first = 0, end = 1; first < sides.length; end++) {
      if (end < sides.length && sides[end] === sides[first]) continue;
      writers[sides[first]].add(result.sequences, first, end);
      first = end;
    }
    for (const writer of writers) await writer.writeIfFull();
  }
  return totals;
}

function requireRows(rows: PassRun<EncodedRows>, writers: SplitWriter[], { data = "" }: Options): void {
  const dropped = rows.problems.find(({ code }) =>
    /^(too-long|no-trained-tokens|image-cut|media-not-counted|trainer-drops-row)$/.test(code),
  );
  if (rows.numUsed === 0 && dropped) {
    throw new InputError({ ...dropped, code: "no-usable-row", message: `No row is left. ${dropped.message}` });
  }
  const empty = writers.findIndex((writer) => writer.numRows === 0);
  if (empty < 0) return;
  throw new InputError({
    code: "empty-split",
    message: `With ${formatCount(rows.numUsed, "row")}, the ${empty === 0 ? "train" : "validation"} split is empty.`,
    fix: "Change the validation share, or leave it out.",
    action: setOption("validation"),
    at: { file: data },
  });
}

function figuresOf(
  writers: SplitWriter[],
  totals: EncodedRows["totals"],
  { counts, numUsed }: PassRun<EncodedRows>,
  written: SequenceFormat,
  { maxLength }: Options,
): Omit<Result, "path" | "tokenizer" | "splits" | "problem_counts" | "problems" | "num_skipped"> {
  const sum = (name: "numRows" | "numSequences" | "numTokens"): number =>
    writers.reduce((total, writer) => total + writer[name], 0);
  const room = sum("numRows") * (maxLength ?? Math.max(...writers.map(({ longestRow }) => longestRow)));
  return {
    format: written.format === "saved" ? "dataset" : written.format,
    dtype: written.format === "bin" ? written.dtype : undefined,
    num_instances: numUsed,
    num_rows: sum("numRows"),
    num_sequences: sum("numSequences"),
    num_tokens: sum("numTokens"),
    num_trained_tokens: written.format === "bin" ? sum("numTokens") : totals.trainedTokens,
    padding_share: written.format === "bin" ? 0 : (room - sum("numTokens")) / room,
    num_truncated: totals.truncated,
    num_tokens_cut: totals.tokensCut,
    dropped: {
      too_long: counts["too-long"] ?? 0,
      nothing_to_train: counts["no-trained-tokens"] ?? 0,
      by_trainer: counts["trainer-drops-row"],
    },
  };
}

function optionsUsed(options: Options, { model, trainer }: Plan): Record<string, unknown> {
  const { map, variables, overflow, pack, validation, seed } = options;
  return {
    tokenizer: model,
    trainer: trainer && { name: trainer.name, version: trainer.version, exact: trainer.exact },
    map,
    where: options.where,
    template_name: options.templateName,
    variables,
    train_on: options.trainOn,
    max_length: options.maxLength,
    overflow,
    pack,
    validation,
    seed,
  };
}
