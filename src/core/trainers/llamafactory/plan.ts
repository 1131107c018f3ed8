// Reads the config and the trainer's own files into plain settings. It loads the Python parser.

import { InputError } from "../../../contracts/errors";
import { classNamed } from "../../tokenizer/auto/class-of";
import { modelSettings } from "../chat-rows";
import type { Section } from "../config";
import { parseConfig } from "../parse-config";
import type { Plan, PlanContext, TokenEdits, TrainerFiles } from "../profile";
import { type PythonModule, readPython } from "../python-source";
import { type ColumnType, rowType } from "./column-types";
import { listAt, refuseV1 } from "./datasets";
import { type Entry, entryForCalls } from "./entry";
import { type ImageRules, PLUGINS } from "./images";
import { nameUnfollowed, rulesOf, type Stage, selectionOf, stageOf, stops } from "./keys";
import { readOpenAiTexts, readToolFormat, toolFormatNames } from "./read-prompts";
import { declarationsIn, readTemplate, UnreadDeclaration, withOneDeclaration } from "./read-templates";
import type { OpenAiTexts } from "./rows";
import type { Selection } from "./selection";
import type { Rules } from "./sequences";
import { suggestion } from "./suggestion";
import { MEDIA, plainAnswerSlots, type SlotTemplate } from "./template";

export interface Settings {
  stage?: Stage;
  rules: Rules;
  template: SlotTemplate;
  /** `template` then has only the defaults, and the slots come from the model's Jinja. */
  derivesTemplate: boolean;
  /** The config's own, which are laid over a derived template too. */
  overrides: Partial<SlotTemplate>;
  openAi?: OpenAiTexts;
  /** For rows that no entry names, where their shape does not tell it. */
  assumed?: Entry;
  types: [dataset: string | null, type: ColumnType][];
  selection?: Selection;
  images?: ImageRules;
}

type Context = PlanContext<Entry>;

export async function planOf(context: Context): Promise<Plan<Settings>> {
  const { config, datasets } = context;
  refuseV1(config);
  const stage = stageOf(config);
  const { packs, ...rules } = rulesOf(config, stage);
  const selection = selectionOf(
    config,
    datasets.map(({ settings }) => settings),
  );
  nameUnfollowed(config, (path) => context.locate(path) !== undefined);
  for (const { settings } of datasets) checkEntry(config, settings, stage ?? "sft");

  const files = await context.files("its templates and tool prompts");
  const { template, derivesTemplate, overrides } = await templateOf(context, files);
  if (rules.trainOnPrompt && template.efficientEos)
    stops(config, "train_on_prompt", "this template cannot go with train_on_prompt", "Remove train_on_prompt.");
  await checkProcessor(context, template);

  const types: Settings["types"] = [];
  for (const dataset of datasets) types.push([dataset.name, await rowType(context.rows(dataset), dataset.settings)]);
  const assumed = datasets.length === 0 ? await entryForCalls(context.rows()) : undefined;
  if (assumed) types.push([null, await rowType(context.rows(), assumed)]);
  const hasOpenAi = assumed || datasets.some(({ settings }) => settings.formatting === "openai");
  const openAi = hasOpenAi ? await openAiTextsOf(files) : undefined;
  const tools = overrides.tools ?? template.tools;
  return {
    settings: {
      stage,
      rules,
      template,
      derivesTemplate,
      overrides,
      openAi,
      assumed,
      types,
      selection,
      images: template.media.length > 0 ? imageRulesOf(context) : undefined,
    },
    maxLength: rules.cutoff,
    overflow: rules.maskHistory ? "left" : "right",
    packs,
    tokens: { ...(await tokensOf(context, template)), rebuildAs: await tokenizerClassOf(context, files) },
    usesDate: "format" in tools && "prompt" in tools.format && tools.format.prompt.includes("{date}"),
    selectsRows: selection !== undefined,
  };
}

function checkEntry(config: Section, { name, ranking }: Entry, stage: Stage): void {
  if (ranking && stage === "sft")
    stops(
      config,
      "dataset",
      `"${name}" holds pairs, which the stage sft does not take`,
      "Set stage to dpo, or choose another dataset.",
    );
  if (!ranking && stage !== "sft")
    stops(
      config,
      "dataset",
      `the stage ${stage} takes only pairs`,
      `If "${name}" holds pairs, add "ranking": true to its entry.`,
    );
}

/** The last source of each file, since a preview plans again at every edit of the config. */
const parsed = new Map<string, { text: string; module: PythonModule }>();

async function moduleOf(
  files: TrainerFiles,
  path: string,
  shorten = (text: string): string => text,
): Promise<{ module: PythonModule; file: string }> {
  const source = await files.read(path);
  if (!source) throw unreadSource(`This copy of LLaMA-Factory has no ${path}.`, { file: files.location });
  const known = parsed.get(path);
  const text = shorten(source.text);
  const module = known?.text === text ? known.module : readPython(text);
  parsed.set(path, { text, module });
  if (module.syntaxErrorLine)
    throw unreadSource("This file of LLaMA-Factory cannot be read as Python.", {
      file: source.file,
      line: module.syntaxErrorLine,
    });
  return { module, file: source.file };
}

function unreadSource(message: string, at: { file: string; line?: number }): InputError {
  return new InputError({ code: "trainer-files-unread", message, fix: "Mend it, or install LLaMA-Factory again.", at });
}

async function templateOf(
  context: Context,
  files: TrainerFiles,
): Promise<Pick<Settings, "template" | "derivesTemplate" | "overrides">> {
  const { config, templates } = context;
  const named = config.string("template");
  const derivesTemplate = context.isTemplateGiven || (named === undefined && templates.length === 1);
  const name = derivesTemplate ? undefined : (named ?? "empty");
  const { module, file } = await moduleOf(files, "data/template.py", (text) => withOneDeclaration(text, name));
  const tools = (await moduleOf(files, "data/tool_utils.py")).module;
  const declarations = declarationsIn(module);
  const declaration = name === undefined ? undefined : declarations.get(name);
  if (name !== undefined && !declaration) {
    const fix = `${suggestion(name, [...declarations.keys()])}All names are in ${file}.`;
    config.fail("template", `LLaMA-Factory has no template "${name}".`, fix, "unknown-trainer-template");
  }
  if (named === undefined || derivesTemplate) {
    const how = derivesTemplate
      ? "guesses one from the model's Jinja, which it does not run"
      : "joins the turns with no markers";
    const message = `With no template named, LLaMA-Factory ${how}.`;
    context.warn({
      code: "trainer-template-unnamed",
      severity: "warning",
      message,
      fix: "Set template to this model's.",
      at: config.at(),
    });
  }
  try {
    const template = readTemplate(module, declaration, (format) => readToolFormat(tools, format));
    return { template, derivesTemplate, overrides: overridesOf(config, template, tools) };
  } catch (error) {
    if (!(error instanceof UnreadDeclaration)) throw error;
    const message = `Tokenloom cannot follow LLaMA-Factory's template "${name ?? "default"}": ${error.message}.`;
    const fix = "Declare it with literal arguments and one of the usual classes, or choose another template.";
    throw new InputError({ code: "trainer-unfollowed", message, fix, at: { file, line: error.line } });
  }
}

/** `tool_format` also replaces the template's ending of a call with a bare eos. */
function overridesOf(config: Section, { efficientEos }: SlotTemplate, tools: PythonModule): Partial<SlotTemplate> {
  const defaultSystem = config.string("default_system");
  const name = config.choice("tool_format", [...toolFormatNames(tools).keys()]);
  const format = name === undefined ? undefined : readToolFormat(tools, name);
  return {
    ...(defaultSystem !== undefined && { defaultSystem }),
    ...(format && { tools: { format }, call: { slots: plainAnswerSlots(efficientEos), format } }),
  };
}

function imageRulesOf({ config, datasets, locate }: Context): ImageRules {
  const folder =
    config.string("media_dir") ?? config.string("dataset_dir") ?? (datasets.length > 0 ? "data" : undefined);
  return {
    maxPixels: config.count("image_max_pixels") ?? 768 * 768,
    minPixels: config.number("image_min_pixels") ?? 32 * 32,
    cropsToPatches: config.boolean("crop_to_patches") ?? false,
    pansAndScans: config.boolean("image_do_pan_and_scan") ?? false,
    folder: folder === undefined ? undefined : locate(folder),
  };
}

async function checkProcessor(
  { config, datasets, readModelFile, warn }: Context,
  { media, plugin }: SlotTemplate,
): Promise<void> {
  if (media.length === 0) return;
  const hasProcessor =
    (await readModelFile("preprocessor_config.json")) || (await readModelFile("processor_config.json"));
  const unfollowed = MEDIA.filter((it) => it !== "image" || !hasProcessor || !PLUGINS.has(plugin));
  const medium = unfollowed.find((it) => datasets.some(({ settings }) => settings.columns[`${it}s`]));
  if (medium)
    config.unfollowed("dataset", `Its rows with ${medium}s are left out, since their tokens are not counted.`);
  if (hasProcessor) return;
  warn({
    code: "trainer-template-misfit",
    severity: "warning",
    message:
      "This template is for models that take images or sound. LLaMA-Factory will stop, since the model has no processor.",
    fix: "Choose a template for text, or the model's whole folder.",
    at: config.at("template"),
  });
}

async function openAiTextsOf(files: TrainerFiles): Promise<OpenAiTexts> {
  const { module, file } = await moduleOf(files, "data/converter.py");
  const texts = readOpenAiTexts(module);
  if (!texts) {
    const message = "This LLaMA-Factory's openai formatting is written otherwise than Tokenloom knows it.";
    throw new InputError({ code: "trainer-unfollowed", message, fix: "Use the sharegpt formatting.", at: { file } });
  }
  return texts;
}

/** The trainer allows transformers up to 5.6, whose 5 builds the declared class whatever the model's type, and 4 none. */
async function tokenizerClassOf(context: Context, files: TrainerFiles): Promise<string | undefined> {
  if ((await files.list("..")).some((name) => name.startsWith("transformers-4."))) return undefined;
  const { tokenizer, config } = context;
  const settings = await modelSettings(context, "tokenizer_config.json");
  if (settings.auto_map || typeof settings.tokenizer_class !== "string") return undefined;
  const declared = classNamed(settings.tokenizer_class.replace(/Fast$/, ""));
  if (declared?.pipeline === "LlamaTokenizer" && tokenizer.tokenToId("▁") === undefined)
    config.unfollowed("model_name_or_path", "Its tokenizer_class makes the trainer lose all spaces and line breaks.");
  return declared?.rebuilds ? declared.name : undefined;
}

async function specialTokensOf(context: Context): Promise<string[]> {
  const { config } = context;
  const listed = listAt(config, "add_special_tokens") ?? [];
  const key = "new_special_tokens_config";
  const given = config.string(key);
  if (given === undefined) return listed;
  const path = context.locate(given);
  const file = path === undefined ? undefined : await context.readText(path);
  return file ? parseConfig(file).keys() : stops(config, key, `there is no ${given}`, "Correct the path.");
}

async function tokensOf(context: Context, { stopWords, replaceEos }: SlotTemplate): Promise<TokenEdits> {
  const { config, tokenizer } = context;
  const { eos_token: own, pad_token: pad } = tokenizer.config.specialTokens;
  if (replaceEos && stopWords.length === 0)
    stops(config, "template", "the template replaces eos and has no stop word", "Give it stop_words.");
  const eos = replaceEos ? stopWords[0] : (own ?? "<|endoftext|>");
  const plain = listAt(config, "add_tokens") ?? [];
  const special = await specialTokensOf(context);
  const endings = [...(eos === own ? [] : [eos]), ...stopWords.slice(replaceEos ? 1 : 0)];
  const lacking = endings.filter(
    (word) => tokenizer.tokenToId(word) === undefined && ![...plain, ...special].includes(word),
  );
  if (lacking.length > 0 && !config.boolean("resize_vocab") && plain.length + special.length === 0) {
    context.warn({
      code: "trainer-template-misfit",
      severity: "warning",
      message: `The template adds ${lacking.join(" and ")} to the tokenizer, and the model has no trained embedding for it.`,
      fix: "Choose this model's template, or set resize_vocab to true.",
      at: config.at("template"),
    });
  }
  return {
    add: [
      ...plain.map((content) => ({ content, special: false })),
      ...[...special, ...endings].map((content) => ({ content, special: true })),
    ].filter(({ content }) => content !== ""),
    named: { eos_token: eos, pad_token: pad ?? eos },
  };
}
