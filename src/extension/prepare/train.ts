import { basename } from "node:path";
import * as vscode from "vscode";
import type { JobInput } from "../../contracts/job";
import { prepareJob, trainTokenizerJob } from "../../contracts/prepare";
import type { Problem } from "../../contracts/problem";
import type { DatasetRef } from "../../contracts/project";
import { formatCount } from "../../contracts/wording";
import { besideData } from "../choose-output";
import { labelOf } from "../datasets/ref";
import { orCancel, showProblem } from "../failures";
import { offerNext } from "../notify";
import { runWithOptions } from "../options/list";
import type { Services } from "../services";
import { showPick } from "../show-pick";
import { warnOfRowsLeftOut } from "../skipped-rows";
import { openPlayground } from "./playground";

export type TrainInput = JobInput<typeof trainTokenizerJob>;
type PrepareInput = JobInput<typeof prepareJob>;

const DEFAULTS = { vocabSize: 32_000, minFrequency: 2, pattern: "gpt2", curve: true } as const;
const TRAINING = ["vocabSize", "pattern", "minFrequency", "curve", "namedTokens"] as const;
const CUSTOM = {
  instruct: { show: ({ instruct }: TrainInput) => (instruct ? "<|user|> <|bot|> <|end|>" : "Off") },
  field: { show: ({ field = "text" }: TrainInput) => field },
};

/** The view or the last message says these. VS Code hides a toast that follows three others closely. */
const SAID_AT_THE_END = ["small-corpus", "short-slice", "embeddings-must-grow"];

const warningsOf =
  (dataset: DatasetRef) =>
  (problem: Problem): void => {
    if (problem.severity !== "info" && !SAID_AT_THE_END.includes(problem.code)) showProblem(problem, { dataset });
  };

export function trainTokenizer(services: Services, ref: DatasetRef, preset?: Partial<TrainInput>): Promise<void> {
  const { datasets, jobs, projects } = services;
  return runWithOptions(services, {
    job: trainTokenizerJob,
    title: `Train a Tokenizer on ${labelOf(ref)}`,
    start: "Train",
    dataset: ref,
    defaults: DEFAULTS,
    preset,
    first: ["vocabSize", "instruct", "specialTokens", "pattern", "field"],
    custom: CUSTOM,
    output: ({ out }) => ({ suggested: out ?? besideData(ref.data, "-tokenizer") }),
    async run(options) {
      const { out } = options;
      const request = { title: `Training on ${labelOf(ref)}`, onWarning: warningsOf(ref) };
      const result = await jobs.run(trainTokenizerJob, options, request);
      await projects.addOutput("tokenizers", out);
      openPlayground(services, out, (vocabSize) => trainTokenizer(services, ref, vocabSize ? { vocabSize } : {}));
      warnOfRowsLeftOut(ref, result);
      const use = async (): Promise<void> => {
        await datasets.update(ref, { tokenizer: out });
        await vscode.commands.executeCommand("tokenloom.computeStatistics", ref);
      };
      offerNext(`Trained ${basename(out)}: ${formatCount(result.vocab_size, "token")}.`, [
        { title: "Use and Show Report", run: use },
        { title: "Save as Recipe", run: () => projects.saveRecipe(trainTokenizerJob, options) },
      ]);
    },
  });
}

export function prepareShard(services: Services, ref: DatasetRef, preset?: Partial<PrepareInput>): Promise<void> {
  return runWithOptions(services, {
    job: prepareJob,
    title: `Prepare a Shard of ${labelOf(ref)}`,
    start: "Prepare",
    dataset: ref,
    defaults: { ...DEFAULTS, tokenizer: undefined },
    preset,
    first: ({ tokenizer }) => [
      "shardSize",
      "shardIndex",
      "tokenizer",
      ...(tokenizer ? [] : (["vocabSize"] as const)),
      "instruct",
    ],
    hidden: ({ tokenizer }) => (tokenizer ? [...TRAINING] : []),
    custom: {
      ...CUSTOM,
      tokenizer: { show: ({ tokenizer }) => (tokenizer ? undefined : "Train a new one"), ask: askSource },
    },
    output: ({ shardSize, shardIndex = 0 }) => ({
      suggested: besideData(ref.data, shardSize ? `-shard-${shardIndex}` : "-prepared"),
    }),
    run(chosen) {
      const unused = Object.fromEntries((chosen.tokenizer ? TRAINING : []).map((name) => [name, undefined]));
      return prepare(services, ref, { ...chosen, ...unused });
    },
  });
}

async function askSource(
  _: PrepareInput,
  ask: (name: "tokenizer") => Promise<Partial<PrepareInput>>,
): Promise<Partial<PrepareInput>> {
  const items = [
    { label: "Train a new one" },
    { label: "Use an existing one…", detail: "Its ids are kept. New special tokens follow them." },
  ];
  const picked = orCancel(await showPick(items, { title: "Tokenizer" }));
  return picked === items[0] ? { tokenizer: undefined } : ask("tokenizer");
}

async function prepare(services: Services, ref: DatasetRef, options: PrepareInput): Promise<void> {
  const { datasets, jobs, projects } = services;
  const result = await jobs.run(prepareJob, options, {
    title: `Preparing ${labelOf(ref)}`,
    onWarning: warningsOf(ref),
  });
  const prepared = { data: result.dataset_path };
  await datasets.update(prepared, { tokenizer: result.tokenizer_path });
  if (await projects.addOutput("tokenizers", result.tokenizer_path)) await datasets.add(prepared);
  openPlayground(services, result.tokenizer_path, (vocabSize) =>
    prepareShard(services, ref, vocabSize ? { vocabSize } : {}),
  );
  warnOfRowsLeftOut(ref, result);
  const made = `${formatCount(result.num_rows, "row")} and a tokenizer of ${formatCount(result.vocab_size, "token")}`;
  const short = result.slice.short ? " This is the last shard, and it is short." : "";
  offerNext(`Prepared ${made} in ${basename(options.out)}.${short}`, [
    { title: "Export Training Data", command: "tokenloom.exportTrainingData", args: [prepared] },
    { title: "Save as Recipe", run: () => projects.saveRecipe(prepareJob, options) },
  ]);
}
