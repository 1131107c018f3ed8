import { basename } from "node:path";
import * as vscode from "vscode";
import { CancelledError } from "../../contracts/errors";
import type { JobInput } from "../../contracts/job";
import { prepareJob, trainTokenizerJob } from "../../contracts/prepare";
import type { Problem } from "../../contracts/problem";
import type { DatasetRef } from "../../contracts/project";
import { formatCount } from "../../contracts/wording";
import { besideData, chooseOutput } from "../choose-output";
import { labelOf, tokenizerLabel } from "../datasets/ref";
import { problemText } from "../failures";
import { type NextStep, offerNext } from "../notify";
import type { Services } from "../services";
import { openPlayground } from "./playground";
import { choiceSetting, numberSetting, reviewSettings, type Setting, switchSetting } from "./review";
import { warnOfRowsLeftOut } from "./skipped";
import { withTextColumn } from "./text-column";

type Values = Omit<JobInput<typeof prepareJob>, "data" | "out">;

const DEFAULTS: Values = { vocabSize: 32_000, minFrequency: 2, pattern: "gpt2", instruct: false, curve: true };
const NAMED_TOKENS = "<s> <pad> </s> <unk> <mask>";

/** The view or the last message says these. VS Code hides a toast that follows three others closely. */
const SAID_AT_THE_END = ["small-corpus", "short-slice", "embeddings-must-grow"];

function onWarning(problem: Problem): void {
  if (problem.severity === "info" || SAID_AT_THE_END.includes(problem.code)) return;
  offerNext(problemText(problem), [], "warning");
}

export async function trainTokenizer(services: Services, ref: DatasetRef, initial = DEFAULTS): Promise<void> {
  const title = `Train a Tokenizer on ${labelOf(ref)}`;
  const values = await reviewSettings({ title, action: "Train", values: initial, settings: tokenizerSettings });
  const output = await chooseOutput({ title, suggested: besideData(ref.data, "-tokenizer") });
  await withTextColumn(services, ref, async (source) => {
    const options = { ...source, ...values, ...output };
    const result = await services.jobs.run(trainTokenizerJob, options, {
      title: `Training on ${labelOf(ref)}`,
      onWarning,
    });
    await services.projects.add("tokenizers", output.out);
    openPlayground(services, output.out, (vocabSize) => trainTokenizer(services, ref, { ...values, vocabSize }));
    warnOfRowsLeftOut(ref, result);
    offerNext(`Trained ${basename(output.out)}: ${formatCount(result.vocab_size, "token")}.`, [
      useStep(services, ref, output.out),
      { title: "Save as Recipe", run: () => services.projects.saveRecipe(trainTokenizerJob, options) },
    ]);
  });
}

export async function prepareShard(services: Services, ref: DatasetRef, initial = DEFAULTS): Promise<void> {
  const title = `Prepare a Shard of ${labelOf(ref)}`;
  const values = await reviewSettings({
    title,
    action: "Prepare",
    values: { shardIndex: 0, ...initial },
    settings: (now) => [...sliceSettings(now), sourceSetting(services, now), ...tokenizerSettings(now)],
  });
  const { tokenizer, shardSize, shardIndex, specialTokens, instruct } = values;
  const chosen = {
    ...(tokenizer ? { tokenizer, specialTokens, instruct } : values),
    shardIndex: shardSize ? shardIndex : undefined,
    shardSize,
  };
  const output = await chooseOutput({
    title,
    suggested: besideData(ref.data, shardSize ? `-shard-${shardIndex}` : "-prepared"),
  });
  await withTextColumn(services, ref, async (source) => {
    const options = { ...source, ...chosen, ...output };
    const result = await services.jobs.run(prepareJob, options, { title: `Preparing ${labelOf(ref)}`, onWarning });
    const prepared = { data: result.dataset_path };
    await services.projects.add("tokenizers", result.tokenizer_path);
    await services.datasets.add(prepared, { tokenizer: result.tokenizer_path });
    openPlayground(services, result.tokenizer_path, (vocabSize) =>
      prepareShard(services, ref, { ...values, vocabSize }),
    );
    warnOfRowsLeftOut(ref, result);
    const made = `${formatCount(result.num_rows, "row")} and a tokenizer of ${formatCount(result.vocab_size, "token")}`;
    const short = result.slice.short ? " This is the last shard, and it is short." : "";
    offerNext(`Prepared ${made} in ${basename(output.out)}.${short}`, [
      { title: "Export Training Data", command: "tokenloom.exportTrainingData", args: [prepared] },
      { title: "Save as Recipe", run: () => services.projects.saveRecipe(prepareJob, options) },
    ]);
  });
}

function useStep({ datasets }: Services, ref: DatasetRef, tokenizer: string): NextStep {
  return {
    title: "Use and Show Report",
    async run() {
      await datasets.update(ref, { tokenizer });
      await vscode.commands.executeCommand("tokenloom.computeStatistics", ref);
    },
  };
}

function sliceSettings(values: Values): (Setting<Values> | false)[] {
  return [
    numberSetting(values, "shardSize", "Rows in a shard", {
      prompt: "How many rows a shard holds.",
      least: 1,
      blank: "All rows",
    }),
    values.shardSize !== undefined &&
      numberSetting(values, "shardIndex", "Shard index", { prompt: "Which shard to take, from 0.", least: 0 }),
  ];
}

function sourceSetting({ datasets }: Services, { tokenizer }: Values): Setting<Values> {
  const choices = [
    { label: "Train a new one", existing: false },
    { label: "Use an existing one…", detail: "Its ids are kept. New special tokens follow them.", existing: true },
  ];
  return {
    label: "Tokenizer",
    value: tokenizer ? tokenizerLabel(tokenizer) : choices[0].label,
    async change() {
      const picked = await vscode.window.showQuickPick(choices, { title: "Tokenizer", ignoreFocusOut: true });
      if (!picked?.existing) return picked && { tokenizer: undefined };
      try {
        const source = await datasets.pickTokenizer("Tokenizer to Use", tokenizer);
        if (source) return { tokenizer: source };
        offerNext("The built-in tokenizer belongs to no model. Choose your model's, or train one.", [], "warning");
      } catch (error) {
        if (!(error instanceof CancelledError)) throw error;
      }
      return undefined;
    },
  };
}

function tokenizerSettings(values: Values): (Setting<Values> | false)[] {
  const trains = values.tokenizer === undefined;
  const own = (values.specialTokens ?? []).join(" ");
  return [
    trains &&
      numberSetting(values, "vocabSize", "Vocabulary size", {
        prompt: "How many tokens to learn, with the 256 bytes and the special tokens.",
        least: 261 + (values.specialTokens?.length ?? 0),
      }),
    switchSetting(values, "instruct", "Chat tokens and template", "<|user|> <|bot|> <|end|>"),
    {
      label: "Special tokens",
      value: trains ? `${NAMED_TOKENS} ${own}` : own || "No new ones",
      async change() {
        const prompt = `Your own special tokens, with spaces between them.${trains ? ` They follow ${NAMED_TOKENS}.` : ""}`;
        const typed = await vscode.window.showInputBox({
          title: "Special tokens",
          prompt,
          value: own,
          ignoreFocusOut: true,
        });
        return typed === undefined ? undefined : { specialTokens: typed.match(/\S+/g) ?? undefined };
      },
    },
    trains &&
      choiceSetting(values, "pattern", "Split pattern", [
        { value: "gpt2", label: "GPT-2", detail: "As ByteLevelBPETokenizer splits" },
        { value: "llama3", label: "Llama 3", detail: "Up to three digits in a token; line breaks join punctuation" },
        { value: "o200k", label: "o200k", detail: "Also splits camelCase, and keeps marks with their letters" },
      ]),
    trains &&
      numberSetting(values, "minFrequency", "Minimum frequency", {
        prompt: "How often a pair must occur to be merged.",
        least: 1,
      }),
    trains && switchSetting(values, "curve", "Compression curve", "On held-out rows"),
  ];
}
