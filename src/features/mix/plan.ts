// The first half of `mix`: all that needs the sources.
import { type CheckCode, withImplied } from "../../contracts/check-codes";
import { refuseOption, setOption, withoutSecrets } from "../../contracts/errors";
import type { MixOptions, MixResult } from "../../contracts/mix";
import { repeatSettings } from "../../core/checks/repeats/findings";
import { digestOf } from "../../io/digest";
import { checkSettings } from "../../pass/check-setup";
import { indexEvaluationSets } from "../../pass/evaluation-sets";
import { describeInputs, type InputFiles } from "../../pass/manifest";
import { type PassSetup, workOf } from "../../pass/pass";
import type { Counted } from "../../pass/pass-run";
import type { JobContext } from "../../worker/context";
import type { ChunkWork } from "../../worker/pool";
import { chooseColumns } from "./columns";
import type { GatherPlan } from "./gather";
import { type MixChunk, type MixSetup, mixPass } from "./mix-pass";
import { openSources } from "./open-sources";
import { PROMPTS } from "./output-row";

/** It is stored in parts. */
export interface MixPlan extends GatherPlan, Pick<MixResult, "tokenizer" | "trainer"> {
  inputs: InputFiles[];
  /** For a source with a filter, the sentence that lists its columns. */
  columnsNotes: (string | undefined)[];
  fingerprint: string;
  maxLength?: number;
  /** The evaluation sets, and how many prompts each has. */
  against?: { name: string; num_prompts: number }[];
}

export async function planMix(
  options: MixOptions,
  context: JobContext,
): Promise<{ plan: MixPlan; work: ChunkWork<PassSetup<MixSetup>, Counted<MixChunk>>; fingerprint: string }> {
  const { drop, fix, against, validation, parseToolArguments, foldSystem, plainContent } = options;
  // An evaluation set is given in order to be kept out.
  const codes = [...new Set<CheckCode>([...withImplied(drop), ...(against.length > 0 ? (["overlap"] as const) : [])])];
  if (codes.includes("overlap") && against.length === 0)
    refuseOption("Dropping overlap needs an evaluation set.", "Name one.", setOption("against"));
  const { model, sources, kind } = await openSources(options, context);
  for (const warning of model.warnings) context.warn(warning);
  const { tokenizer, trainer } = model;
  const maxLength = trainer ? trainer.plan.maxLength : options.maxLength;
  const checks = checkSettings(codes, model, options);
  if (options.pack && maxLength === undefined)
    refuseOption("Packing needs a maximum length.", "Give one.", setOption("maxLength"));
  if ([...drop, ...fix].includes("too-long") && checks.maxLength === undefined)
    refuseOption("No row is too long without a maximum length.", "Give one.", setOption("maxLength"));
  const isTokenized = options.tokenize || options.pack;
  if (isTokenized && kind !== "texts or conversations")
    refuseOption(`The sources hold ${kind}, which cannot be written as one sequence a row.`, "Write them as messages.");
  if (kind === PROMPTS && options.by === "trained-tokens")
    refuseOption("Prompts with no answer have no trained tokens.", "Weigh them by tokens or rows.", setOption("by"));

  const keptColumns = chooseColumns(sources, kind, options, context);
  const evaluation = await indexEvaluationSets({ ...options, data: undefined }, context);
  const repeats = repeatSettings(new Set(codes), drop, options);
  const related: CheckCode[] = ["near-duplicate", "same-prompt"];
  const fingerprints = validation > 0 ? repeatSettings(new Set(related), related, options) : repeats;
  const setup: MixSetup = {
    model,
    kind,
    fix,
    keptColumns,
    validation,
    isTokenized,
    seed: options.seed,
    mediaDir: options.mediaDir,
    sourceColumn: options.sourceColumn,
    sources: sources.map(({ given, filter }) => ({ name: given.name, filter })),
    repeats: fingerprints,
    assetsFolder: context.environment.assetsFolder,
    rewrite: { parseToolArguments, foldSystem, plainContent },
    // A trainer has made its own cut.
    lengths: trainer ? { overflow: "right" } : { maxLength, overflow: options.overflow },
    needsMask: isTokenized || options.by === "trained-tokens",
    numIds: tokenizer.info.vocab_size,
    checks: { ...checks, evaluation: evaluation?.index },
  };
  const toRead = sources.map(({ dataset, reading, readingByFile, columns }) => ({
    dataset,
    reading,
    readingByFile,
    columns,
  }));
  const work = workOf(mixPass, { sources: toRead, setup }, { ...options, data: "" });
  const plan: MixPlan = {
    codes,
    repeats,
    fingerprints,
    maxLength,
    sources: sources.map(({ given }) => ({ ...given, data: withoutSecrets(given.data) })),
    inputs: await Promise.all(
      sources.map(({ given, dataset }) => describeInputs(given, dataset, { hashFiles: false })),
    ),
    columnsNotes: sources.map(({ filter }) => filter?.columnsNote),
    tokenizer: tokenizer.info,
    trainer: trainer?.info,
    fingerprint: model.fingerprint,
    against: evaluation?.sets.map(({ data, num_prompts }) => ({
      name: data.replace(/^(?!\w{2,}:).*[\\/](?=.)/, ""),
      num_prompts,
    })),
  };
  // Parts are compared by their options, but not by DATA, which here holds settings too.
  const settings = plan.sources.map(({ data: _, ...rest }, index) => [
    rest,
    sources[index].sample.map(({ value }) => value),
  ]);
  return { plan, work, fingerprint: digestOf([model.fingerprint, settings, plan.against]) };
}
