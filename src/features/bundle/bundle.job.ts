import type { BundleFormat, bundleJob } from "../../contracts/bundle";
import { InputError, refuseOption, setOption } from "../../contracts/errors";
import type { JobOptions } from "../../contracts/job";
import { type Container, MODEL_ENTRIES } from "../../serving/bundle/container";
import { loadDeviceTokenizer } from "../../serving/bundle/device-tokenizer";
import { examine } from "../../serving/bundle/examine";
import { layOutLitertlm } from "../../serving/bundle/litertlm";
import { SETTING_NAMES, type Settings } from "../../serving/bundle/metadata";
import { openBundle, tokenizerOf } from "../../serving/bundle/open";
import { Region } from "../../serving/bundle/region";
import { layOutTask } from "../../serving/bundle/task";
import type { Training } from "../../serving/bundle/training";
import { Findings } from "../../serving/findings";
import type { JobContext, JobHandler } from "../../worker/context";
import { assemble } from "./assemble";
import { Copier } from "./copy";
import { loadTraining, sampleTexts } from "./reference";
import { locateTokenizerPart } from "./tokenizer-part";

type Options = JobOptions<typeof bundleJob>;
type Open = (path: string) => Region;

function requireParts({ from, tfliteModel, tokenizerModel, tokenizer, template }: Options): void {
  if (from && template && !(tokenizer ?? tokenizerModel)) {
    const message = "A template can be compared only with the tokenizer of training.";
    refuseOption(message, undefined, setOption("tokenizer"));
  }
  if (from || (tfliteModel && (tokenizerModel ?? tokenizer))) return;
  const message = `The ${tfliteModel ? "tokenizer" : "TFLite model"} is missing, and no bundle to rebuild was given.`;
  refuseOption(message, "Give it.", setOption(tfliteModel ? "tokenizerModel" : "tfliteModel"));
}

function formatOf({ format, out }: Options, from: Container | undefined): BundleFormat {
  return format ?? (["task", "litertlm"] as const).find((each) => out.endsWith(`.${each}`)) ?? from?.format ?? "task";
}

function settingsOf(options: Options, open: Open): Settings {
  const { embedTemplate } = options;
  return {
    ...Object.fromEntries(SETTING_NAMES.map((name) => [name, options[name]])),
    jinjaTemplate:
      embedTemplate &&
      open(embedTemplate)
        .whole("a template", 2 ** 20)
        .toString(),
  };
}

function refuseErrors(findings: Findings, context: JobContext): void {
  const [first, ...others] = findings.list();
  if (first?.severity !== "error") return;
  for (const problem of others) context.warn(problem);
  const message = "The bundle was not written, because it would not work.";
  context.warn({
    code: "bundle-refused",
    severity: "info",
    message,
    fix: "Turn the check off to write it anyway.",
    action: setOption("check", false),
    at: first.at,
  });
  throw new InputError(first);
}

async function build(options: Options, open: Open, context: JobContext): ReturnType<typeof run> {
  const folders = context.environment;
  const from = options.from === undefined ? undefined : openBundle(open(options.from));
  const format = formatOf(options, from);
  const path = options.out.endsWith(`.${format}`) ? options.out : `${options.out}.${format}`;
  const findings = new Findings({ file: path });
  context.progress({ phase: "Checking", done: 0, unit: "steps" });

  const models = new Map<string, Region>();
  for (const [option, name] of Object.entries(MODEL_ENTRIES)) {
    const file = options[option as keyof typeof MODEL_ENTRIES];
    if (file !== undefined) models.set(name, open(file));
  }
  const source = options.tokenizerModel ?? (from ? undefined : options.tokenizer);
  const part = source === undefined ? undefined : await locateTokenizerPart(source, format, context);
  const tokenizer = part && open(part.file);
  const settings = settingsOf(options, open);
  const texts = await sampleTexts(options, context);

  const isAskedFor = Boolean(options.tokenizer || options.template);
  const load = (): Promise<Training> => loadTraining({ ...options, tokenizer: options.tokenizer ?? source }, context);
  // Where the user asked for no comparison, a broken config or template beside the tokenizer stops nothing.
  const loadIfAble = (): Promise<Training | undefined> => findings.attempt(load, "warning");
  const training = isAskedFor ? await load() : part?.describesTraining ? await loadIfAble() : undefined;
  const [staged] = await context.declareOutputs([path], options);

  const parts = { format, path, models, tokenizer, settings, from, training: options.propose ? training : undefined };
  const container = await assemble(parts, folders, findings);
  const isJson = tokenizerOf(container.entries)?.kind === "tokenizer-json";
  const isTrainingsOwn = isJson && (options.tokenizer ?? source) === source;
  // A tokenizer.json that comes out of a bundle is measured against its conversion even with no training.
  const old = from && !tokenizer ? tokenizerOf(from.entries) : undefined;
  const converted = old?.kind === "tokenizer-json" && !isJson ? old : undefined;
  const original = training?.tokenizer ?? (converted && (await loadDeviceTokenizer(converted, false, folders)).plain);
  const reference = { training, tokenizer: isTrainingsOwn ? undefined : original, prompt: options.prompt, texts };
  if (texts && !reference.tokenizer) {
    findings.note("data-unused", "The tokenizer is bundled unchanged, so there is nothing to measure on the data.");
  }
  const found = await examine(container, reference, folders, findings);
  if (options.check) refuseErrors(findings, context);

  const { entries, header } = container;
  const layout = format === "task" ? layOutTask(entries) : layOutLitertlm(entries, header);
  await new Copier(context, "Writing", entries).write(staged, entries, layout, format === "task");
  const written = found.entries.map((entry, i) => ({ ...entry, offset: layout.offsets[i] }));
  return { path, size: layout.size, ...found, entries: written, problems: findings.list() };
}

export const run: JobHandler<typeof bundleJob> = (options, context) => {
  requireParts(options);
  return Region.withFiles((open) => {
    const openInput = (path: string): Region => {
      context.reads([path]);
      return open(path);
    };
    return build(options, openInput, context);
  });
};
