// What the commands and the editor's buttons do.

import { basename, dirname, join, parse } from "node:path";
import * as vscode from "vscode";
import { type BundleFormat, bundleChoicesJob, bundleJob, inspectJob } from "../../contracts/bundle";
import { countProblems, VIEW_TYPE } from "../../contracts/bundle-view";
import { InputError } from "../../contracts/errors";
import { formatBytes, formatCount } from "../../contracts/wording";
import { chooseOutput } from "../choose-output";
import { orCancel, problemText } from "../failures";
import { offerNext } from "../notify";
import { runWithOptions } from "../options/list";
import type { Services } from "../services";
import { showPick } from "../show-pick";
import { comparisonOf, setComparison } from "./comparisons";
import { type BundleInput, bundleOptions, type Known } from "./options";
import { MODELS, pickFile } from "./pick-files";
import { type Choices, pickStartToken, pickStopTokens } from "./pick-tokens";

/** Errors that the user may know better than the checks do. A file of the wrong kind is not one. */
const DEBATABLE = /^(token-|vocabulary-|signature-|logits-|embedder-|mapping-)/;

type Draft = Omit<BundleInput, "out">;

const sibling = (path: string, suffix: string): string => join(dirname(path), parse(path).name + suffix);

export async function open(_services: Services, bundle: string): Promise<void> {
  await vscode.commands.executeCommand("vscode.openWith", vscode.Uri.file(bundle), VIEW_TYPE);
}

async function write(services: Services, options: BundleInput, reopen: () => unknown): Promise<void> {
  const name = basename(options.out);
  try {
    const report = await services.jobs.run(bundleJob, options, { title: `Bundling ${name}`, onWarning: () => {} });
    const { tokenizer, template, data, config, split, map } = options;
    await setComparison(
      services,
      report.path,
      tokenizer ? { tokenizer, template, data, config, split, map } : undefined,
    );
    await services.projects.addOutput("bundles", report.path);
    await open(services, report.path);
    const problems = countProblems(report);
    const save = {
      title: "Save as Recipe",
      run: () => services.projects.saveRecipe(bundleJob, options, `bundle-${parse(name).name}`),
    };
    const worst = report.problems.find(({ severity }) => severity !== "info");
    const message = `Wrote ${basename(report.path)} (${formatBytes(report.size)})${worst ? `, with ${problems}. ${worst.message}` : "."}`;
    // The editor cannot show what only the build knew, such as what a conversion left out.
    const detail = report.problems.map(({ message, fix = "" }) => `${message} ${fix}`).join("\n\n");
    const all = { title: "Show All", run: () => vscode.window.showWarningMessage(name, { modal: true, detail }) };
    offerNext(message, report.problems.length > 1 ? [save, all] : [save], worst ? "warning" : "info");
  } catch (error) {
    if (!(error instanceof InputError && DEBATABLE.test(error.problem.code))) throw error;
    const anyway = {
      title: "Write Anyway",
      run: () => services.guard(() => write(services, { ...options, check: false }, reopen)),
    };
    offerNext(
      problemText(error.problem),
      [anyway, { title: "Change Options…", run: () => services.guard(reopen) }],
      "error",
    );
  }
}

function askAndWrite(services: Services, draft: Draft, known: Known, beside: string, infix = ""): Promise<void> {
  const extension = `.${draft.format}`;
  const reopen = (): Promise<void> => askAndWrite(services, draft, known, beside, infix);
  return runWithOptions<typeof bundleJob, BundleInput>(services, {
    ...bundleOptions(services, known),
    start: `Write the ${extension}`,
    subject: JSON.stringify([beside, draft.format, draft.tokenizerModel]),
    defaults: draft,
    output: () => ({ suggested: sibling(beside, infix + extension) }),
    run: ({ out, ...options }) =>
      write(services, { ...options, out: out.endsWith(extension) ? out : out + extension }, reopen),
  });
}

async function pickFormat(title: string, { needs_conversion }: Choices): Promise<BundleFormat> {
  const conversion = "Converts the tokenizer to SentencePiece, which may give other ids than training did.";
  const items = [
    { format: "litertlm", label: ".litertlm", description: "LiteRT-LM", detail: "Holds the tokenizer unchanged." },
    {
      format: "task",
      label: ".task",
      description: "MediaPipe",
      detail: needs_conversion ? conversion : "Holds the SentencePiece model unchanged.",
    },
  ] as const;
  return orCancel(await showPick(items, { title, placeHolder: "Choose the format" })).format;
}

/** `target` is the file that the command was run on. It need not be named .tflite if it is known to be a model. */
export async function build(
  services: Services,
  target?: string,
  isModel = /\.tflite$/i.test(target ?? ""),
): Promise<void> {
  const title = "Build Bundle";
  const tfliteModel =
    isModel && target
      ? target
      : await pickFile({ title, placeHolder: "Choose the TFLite model", pattern: MODELS, near: target });
  const tokenizerModel = await pickFile({
    title,
    placeHolder: "Choose the tokenizer that the model was trained with",
    pattern: "**/{tokenizer.json,*.model,TOKENIZER_MODEL}",
    near: tfliteModel,
    other: {
      label: "$(cloud) Recent or Hub Tokenizer…",
      choose: async () => orCancel(await services.datasets.pickTokenizer(title)),
    },
  });
  const choices = await services.jobs.run(
    bundleChoicesJob,
    { source: tokenizerModel },
    { title: "Reading the tokenizer", quiet: true },
  );
  const format = await pickFormat(title, choices);
  const proposed = (format === "task" ? choices.task_start_token : choices.start_token) ?? "";
  const startToken = await pickStartToken(title, choices, format === "task", proposed);
  const stopTokens = await pickStopTokens(title, choices, choices.stop_tokens);
  const tokenizer = choices.knows_training ? tokenizerModel : undefined;
  const draft = { format, tfliteModel, tokenizerModel, tokenizer, startToken, stopTokens };
  return askAndWrite(services, draft, { title, choices }, tfliteModel);
}

async function rewrite(services: Services, from: string, converts: boolean): Promise<void> {
  const request = { title: `Reading ${basename(from)}`, quiet: true };
  // This one first: it refuses what is no bundle, and says why.
  const choices = await services.jobs.run(bundleChoicesJob, { source: from, isBundle: true }, request);
  const old = await services.jobs.run(inspectJob, { bundle: from }, request);
  const format = (old.format === "task") !== converts ? "task" : "litertlm";
  const title = converts ? `Convert to .${format}` : "Rebuild Bundle";
  const first: Draft = { ...comparisonOf(services, from), format, from, propose: false };
  if (format === "task" && old.start_token === null) {
    first.startToken = await pickStartToken(title, choices, true, choices.task_start_token ?? "");
  }
  return askAndWrite(services, first, { title, choices, old }, from, from.endsWith(`.${format}`) ? ".rebuilt" : "");
}

export const rebuild = (services: Services, bundle: string): Promise<void> => rewrite(services, bundle, false);

export const convert = (services: Services, bundle: string): Promise<void> => rewrite(services, bundle, true);

export async function extract(services: Services, bundle: string): Promise<void> {
  const { out } = await chooseOutput({ title: "Extract Bundle", suggested: sibling(bundle, "-parts") });
  const title = `Extracting ${basename(bundle)}`;
  const { extracted = [] } = await services.jobs.run(inspectJob, { bundle, extract: out }, { title });
  const reveal = { title: "Reveal", command: "revealInExplorer", args: [vscode.Uri.file(extracted[0] ?? out)] };
  offerNext(`Extracted ${formatCount(extracted.length, "file")} to ${basename(out)}.`, [reveal]);
}
