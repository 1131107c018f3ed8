// The top level of axolotl's config, and whatever its datasets need from axolotl's files.
import { InputError } from "../../../contracts/errors";
import type { Problem } from "../../../contracts/problem";
import { isObject } from "../../../json/value";
import type { TemplateSource } from "../../encode/spec";
import type { Section } from "../config";
import type { Plan, PlanContext, TokenEdits } from "../profile";
import { chooseTemplate } from "./choose-template";
import { isHarmlessPlugin } from "./harmless-keys";
import { isDpo, readDatasetSettings } from "./read-datasets";
import { isPairPromptType, promptTypeOf, readPairPrompt, readPrompt, readReplacedSystemMessage } from "./read-prompts";
import { type DatasetSettings, type Settings, templateKey } from "./settings";

type Context = PlanContext<DatasetSettings>;

const DEFAULT_SEQUENCE_LENGTH = 512;

export async function plan(context: Context): Promise<Plan<Settings>> {
  const { config, modelName } = context;
  const packs = config.boolean("sample_packing") ?? false;
  if (packs && isDpo(config)) config.fail("sample_packing", "axolotl cannot pack DPO rows.", "Set it to false.");
  nameUnfollowedKeys(context);
  await nameOtherTokenizer(context);
  nameHeldOutRows(config);

  const templates = await topTemplate(context);
  const variables = config.section("chat_template_kwargs");
  for (const key of ["continue_final_message", "chat_template", "truncation", "max_length", "padding"])
    if (variables?.has(key)) variables.unfollowed(key, "It is an argument of apply_chat_template, not a variable.");
  const settings: Settings = {
    isDpo: isDpo(config),
    sequenceLength: config.count("sequence_len") ?? DEFAULT_SEQUENCE_LENGTH,
    minLength: config.number("min_sample_len") || 2,
    onLongRow: config.choice("excess_length_strategy", ["drop", "truncate", "raise"]) ?? "drop",
    trainOnInputs: config.boolean("train_on_inputs") ?? false,
    packs,
    eotTokens: config.strings("eot_tokens"),
    eotTokensAt: config.has("eot_tokens") ? config.at("eot_tokens") : undefined,
    templateVariables: variables?.values,
    skipsFirstSystemTurn: modelName.toLowerCase().includes("mistral"),
    template: templateProblem(templates, config) ?? templates,
    datasetTemplates: {},
    prompts: {},
    pairPrompts: {},
    otherRows: readDatasetSettings(config, context),
  };
  const entries = config.sections("datasets");
  const datasets = context.datasets.map(({ settings: dataset, at }) => ({
    dataset,
    entry: entries.findLast((entry) => (entry.at().line ?? 0) <= (at.line ?? Infinity)) ?? config,
  }));
  for (const { dataset, entry } of datasets.length > 0 ? datasets : [{ dataset: settings.otherRows, entry: config }])
    await readNeedsOf(dataset, entry, templates, settings, context);

  const [shared, ...others] = new Set(
    context.datasets.map(({ settings: { template } }) => template && settings.datasetTemplates[templateKey(template)]),
  );
  // Checks make up conversations of their own, which should meet the template that the rows do.
  const isShared = shared !== undefined && others.length === 0;
  if (isShared) settings.template = shared;
  return {
    settings,
    templates: isShared ? shared : templates,
    tokens: tokenEdits(context),
    maxLength: settings.sequenceLength,
    overflow: settings.onLongRow === "truncate" ? "right" : "drop",
    packs,
  };
}

/** axolotl gives the tokenizer this template, so it is also what a dataset's `tokenizer_default` means. */
async function topTemplate(context: Context): Promise<TemplateSource[]> {
  const { config } = context;
  const [given, jinja] = [config.string("chat_template"), config.string("chat_template_jinja")];
  const systemMessage = config.string("default_system_message");
  if (context.isTemplateGiven) return context.templates;
  const name = given || (jinja ? "jinja" : "tokenizer_default");
  const templates = await chooseTemplate({ name, jinja }, config, context.templates, context);
  if (!systemMessage) return templates;
  // DPO reads the template's file again, and so never sees the message.
  const replaced =
    name === "chatml" && !isDpo(config) && (await readReplacedSystemMessage(await context.files("chatml")));
  if (replaced && templates[0].source.includes(replaced))
    return [{ ...templates[0], source: templates[0].source.split(replaced).join(systemMessage) }];
  context.warn({
    code: "trainer-key-ignored",
    severity: "warning",
    message: "axolotl ignores default_system_message with this template, so no row gets that system turn.",
    fix: "Put a system turn into the rows.",
    at: config.at("default_system_message"),
  });
  return templates;
}

function templateProblem(templates: TemplateSource[], config: Section): Problem | undefined {
  if (templates.length === 1) return undefined;
  return {
    code: "no-template",
    severity: "error",
    message: `The tokenizer has ${templates.length === 0 ? "no chat template" : "several chat templates"}, and axolotl needs one.`,
    fix: "Set chat_template in the config to one of axolotl's, or give chat_template_jinja.",
    at: config.at(config.has("chat_template") ? "chat_template" : "base_model"),
  };
}

/** Adds the template or the prompt of one dataset to `settings`. */
async function readNeedsOf(
  dataset: DatasetSettings,
  entry: Section,
  top: TemplateSource[],
  settings: Settings,
  context: Context,
): Promise<void> {
  const { type, template } = dataset;
  if (template) {
    const templates = context.isTemplateGiven ? top : await chooseTemplate(template, entry, top, context);
    settings.datasetTemplates[templateKey(template)] ??= templates;
  }
  if (settings.isDpo) {
    if (!type || !isPairPromptType(type)) return;
    settings.pairPrompts[type] ??=
      (await readPairPrompt(await context.files(`the format ${type}`), type)) ??
      entry.fail(
        "type",
        `axolotl has no DPO type ${type}.`,
        `Use ${type.split(".")[0]}.default, or chat_template.default.`,
      );
    return;
  }
  // Rows that no config names may turn out to be Alpaca's.
  const isOpen = !type && !dataset.hasPath && !dataset.prompt;
  const name = isOpen ? "alpaca" : (type ?? "");
  const promptType = promptTypeOf(name);
  if (!promptType) return;
  try {
    settings.prompts[name] ??=
      (await readPrompt(await context.files(`the prompt of ${name}`), promptType)) ??
      entry.fail("type", `axolotl has no prompt style ${promptType.style}.`, "Use instruct, chat or chatml.");
  } catch (error) {
    if (!isOpen || !(error instanceof InputError)) throw error;
    settings.prompts[name] = error.problem;
  }
}

/** In the order in which axolotl adds them, which decides the ids of new ones. */
function tokenEdits({ config, tokenizer }: Context): TokenEdits | undefined {
  const special = config.section("special_tokens");
  const named: Record<string, string> = {};
  for (const key of ["bos_token", "eos_token", "pad_token", "unk_token"]) {
    const content = special?.string(key);
    if (content !== undefined) named[key] = content;
  }
  const added = (contents: string[] | undefined, isSpecial: boolean): NonNullable<TokenEdits["add"]> =>
    (contents ?? []).map((content) => ({ content, special: isSpecial, normalized: false }));
  const isMapping = isObject(config.value("tokens"));
  if (isMapping) config.unfollowed("tokens", "axolotl will stop, since it wants a list: rename it to special_tokens.");
  const add = [
    ...added(Object.values(named), true),
    ...added(isMapping ? [] : config.strings("tokens"), false),
    ...added(special?.strings("additional_special_tokens"), true),
  ];
  special?.unfollowRest();
  const { pad_token: pad, eos_token: eos } = { ...tokenizer.config.specialTokens, ...named };
  if (!pad && eos) named.pad_token = eos;
  return Object.keys(named).length + add.length > 0 ? { add, named } : undefined;
}

function nameUnfollowedKeys({ config, modelName }: Context): void {
  const plugins = config.strings("plugins")?.filter((name) => !isHarmlessPlugin(name)) ?? [];
  if (plugins.length > 0) config.unfollowed("plugins", `${plugins.join(" and ")} may change the rows or their labels.`);
  if (config.boolean("tokenizer_use_mistral_common") ?? /magistral/i.test(modelName)) {
    const why = "mistral-common lays out a conversation in code, and the result shows the model's Jinja template.";
    config.unfollowed("tokenizer_use_mistral_common", why);
  }
  if (config.string("processor_type")) config.unfollowed("processor_type", "The result follows the rules for text.");
  for (const [key, why] of Object.entries({
    skip_prepare_dataset: "axolotl's collator then makes the labels, by rules of its own.",
    dataset_exact_deduplication: "The result counts the repeated rows that axolotl removes.",
    streaming: "A stream is cut and packed by other rules.",
    use_pose: "It changes the positions of tokens.",
  }))
    if (config.boolean(key)) config.unfollowed(key, why);
}

async function nameOtherTokenizer({ config, modelName, tokenizer, readModelFile }: Context): Promise<void> {
  const valueIn = async (file: string, key: string): Promise<string | undefined> =>
    new RegExp(`"${key}"\\s*:\\s*"(\\w+?)(Fast)?"`).exec((await readModelFile(file))?.text ?? "")?.[1];
  const given = config.string("tokenizer_type")?.replace(/Fast$/, "") ?? "AutoTokenizer";
  const isByteLevel = tokenizer.tokenToId("Ġthe") !== undefined;
  if (given === "AutoTokenizer" && !isByteLevel) return;
  const own = await valueIn("tokenizer_config.json", "tokenizer_class");
  const rebuilt = "axolotl's transformers rebuilds this byte-level tokenizer as Llama 2's, which loses every space.";
  if (given === "LlamaTokenizer" && isByteLevel) config.unfollowed("tokenizer_type", `${rebuilt} Remove the key.`);
  else if (given !== "AutoTokenizer" && given !== own)
    config.unfollowed("tokenizer_type", "It is not the model's own class, and another class may split text otherwise.");
  else if (own === "LlamaTokenizer" && isByteLevel && !/^deepseek-ai\//i.test(modelName)) {
    if ((await valueIn("config.json", "model_type")) === "llama")
      config.unfollowed(
        "base_model",
        `${rebuilt} Make the tokenizer_class of its tokenizer_config.json PreTrainedTokenizerFast.`,
      );
  }
}

/** axolotl shuffles the rows that it has kept, with no seed unless one is set, and takes the last ones. */
function nameHeldOutRows(config: Section): void {
  const size = config.number("val_set_size");
  if (!size) return;
  if (config.sections("test_datasets").length > 0)
    config.fail("val_set_size", "axolotl takes val_set_size or test_datasets, not both.", "Set val_set_size to 0.");
  const amount = size > 1 ? String(Math.trunc(size)) : `${Number((size * 100).toPrecision(6))}%`;
  const why = `axolotl sets ${amount} of the rows aside for validation, and the figures include them. It changes no id or label.`;
  config.unfollowed("val_set_size", why);
}
