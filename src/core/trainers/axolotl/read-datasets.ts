// The entries of `datasets`: where each one's rows are, and its own settings.
import { join } from "node:path";
import type { Problem } from "../../../contracts/problem";
import { isObject } from "../../../json/value";
import type { Section } from "../config";
import type { ConfigContext, TrainerDataset } from "../profile";
import { isPairPromptType, promptTypeOf } from "./read-prompts";
import { type ChatSettings, type DatasetSettings, END_CHOICES, type PairFormats, type Prompt } from "./settings";

export const isDpo = (config: Section): boolean => ["dpo", "ipo"].includes(config.string("rl") ?? "");

const PLAIN_TYPES = ["chat_template", "completion", "input_output"];
const PLAIN_PAIR_TYPES = ["chat_template.default", "chat_template.argilla_chat", "passthrough.default"];

/** Keys of a dataset that axolotl accepts in every run and that change nothing. */
const HARMLESS = ["trust_remote_code", "preprocess_shards", "shards_idx", "input_format", "field_human", "field_model"];

/** axolotl's schema for DPO has none of these, and discards them without a word. */
const DISCARDED_IN_DPO =
  /^(name|ds_type|shards|chat_template(_jinja)?|message_\w+|roles(_to_train)?|train_on_eo[st]|drop_system_message|split_thinking|field_(system|tools|prompt|thinking))$/;

export function readDatasets(context: ConfigContext): TrainerDataset<DatasetSettings>[] {
  const { config } = context;
  if (config.value("pretraining_dataset") !== undefined) {
    const fix = "Run Tokenloom on the text files themselves, with no trainer.";
    config.fail("pretraining_dataset", "Tokenloom does not follow axolotl's pretraining.", fix, "trainer-unfollowed");
  }
  for (const key of ["reward_model", "process_reward_model"]) if (config.boolean(key)) failForMethod(config, key);
  if (config.string("rl") && !isDpo(config)) failForMethod(config, "rl");
  return config.sections("datasets").flatMap((entry) => {
    const settings = readDatasetSettings(entry, context);
    const sources = sourcesOf(entry, context);
    entry.unfollowRest((key) => HARMLESS.includes(key));
    return sources.map((source) => ({ ...source, settings, map: mapOf(settings) }));
  });
}

function failForMethod(config: Section, key: string): never {
  const message = `Tokenloom follows axolotl's supervised and DPO training, and not ${key}: ${config.value(key)}.`;
  return config.fail(key, message, "Run Tokenloom on the data itself, with no trainer.", "trainer-unfollowed");
}

type Source = Omit<TrainerDataset, "settings">;

/** axolotl takes a path that exists before a Hub id. Each of `data_files` is a source of its own. */
function sourcesOf(entry: Section, context: ConfigContext): Source[] {
  const path = entry.string("path") ?? "";
  const [files, revision, split] = [entry.strings("data_files"), entry.string("revision"), entry.string("split")];
  const isPair = isDpo(context.config);
  const [config, format] = isPair ? [] : [entry.string("name"), entry.string("ds_type")];
  if (format === "text") entry.unfollowed("ds_type", "Tokenloom takes a file's format from its name and content.");
  const base = { name: path, data: path, config, split, at: entry.at("path") };
  const missing = (key: string, message: string, fix: string): Source => {
    const problem: Problem = { code: "trainer-dataset-missing", severity: "error", message, fix, at: entry.at(key) };
    return { ...base, problem };
  };
  const notFound = (key: string, name: string): Source =>
    missing(
      key,
      `The dataset ${name} was not found.`,
      "Correct the path. It counts from the folder that axolotl runs in.",
    );
  if (!path) return [missing("path", "This dataset has no path.", "Add one: a file, a folder or an id on the Hub.")];
  if (files && files.length > 1 && split?.includes("["))
    entry.unfollowed("split", "axolotl slices the joined files, and Tokenloom slices each of them.");

  const local = context.locate(path);
  const isHubId = /^\w[\w.-]*(\/\w[\w.-]*)?$/.test(path) && !/\.(jsonl?|csv|parquet|arrow|txt|gz|zst)$/.test(path);
  const isFile = !isHubId && /\.\w+$/.test(path);
  if (files && !isFile && (local || ["json", "csv", "parquet", "arrow"].includes(path))) {
    return files.map((name) => {
      const data = /[*?]/.test(name) ? globIn(name, context) : context.locate(name);
      return data ? { ...base, name, data, at: entry.at("data_files") } : notFound("data_files", name);
    });
  }
  if (local) return [{ ...base, data: local }];
  if (path.startsWith("https://")) return [base];
  if (/^\w+:\/\//.test(path))
    return [missing("path", `Tokenloom cannot read ${path}.`, "Download the dataset, and give its path.")];
  if (!isHubId) return [notFound("path", path)];
  const repository = `hf://datasets/${path}${revision ? `@${encodeURIComponent(revision)}` : ""}`;
  return (
    files?.map((name) => ({ ...base, name: `${path}/${name}`, data: `${repository}/${name}` })) ?? [
      { ...base, data: repository },
    ]
  );
}

function globIn(pattern: string, context: ConfigContext): string | undefined {
  const folderLength = pattern.lastIndexOf("/", pattern.search(/[*?]/)) + 1;
  const folder = context.locate(pattern.slice(0, folderLength) || ".");
  return folder && join(folder, pattern.slice(folderLength));
}

/** `entry` is the top level itself for a user who sets a dataset's keys with no config. */
export function readDatasetSettings(entry: Section, context: ConfigContext): DatasetSettings {
  const { config } = context;
  const ignored = (key: string, why: string, fix: string): void => {
    const message = `axolotl ignores ${key} ${why}`;
    context.warn({ code: "trainer-key-ignored", severity: "warning", message, fix, at: entry.at(key) });
  };
  const custom = isObject(entry.value("type")) ? entry.section("type") : undefined;
  const named = custom ? undefined : entry.string("type");
  const hasPath = entry.value("path") !== undefined;

  if (isDpo(config)) {
    const type = named && !named.includes(".") ? `${named}.default` : named;
    if (type && !PLAIN_PAIR_TYPES.includes(type) && !isPairPromptType(type)) unfollowType(entry);
    for (const key of entry === config ? [] : entry.keys()) {
      if (!DISCARDED_IN_DPO.test(key) || entry.value(key) === undefined || isDefaultInDpo(entry, key)) continue;
      const fix = key.startsWith("chat_template")
        ? "Move it to the top level of the config."
        : "Remove it, and give each turn a role of system, user, assistant or tool and a content.";
      ignored(key, "in a DPO dataset.", fix);
    }
    return {
      type,
      hasPath,
      chat: { ...DEFAULT_CHAT, messagesColumn: entry.string("field_messages") },
      chosenColumn: entry.string("field_chosen"),
      rejectedColumn: entry.string("field_rejected"),
      pairFormats: custom && pairFormatsOf(custom),
    };
  }

  if (named?.startsWith("sharegpt"))
    entry.fail("type", `axolotl no longer has the type ${named}.`, "Use type: chat_template with field_messages.");
  const style = entry.string("conversation");
  const type = named === "alpaca_chat" && style ? `alpaca:${style}` : named?.replace(/\.load$/, "");
  if (type && !PLAIN_TYPES.includes(type) && !promptTypeOf(type)) unfollowType(entry);
  for (const [key, usual] of [
    ["field_system", "system"],
    ["field_tools", "tools"],
  ]) {
    const column = entry.string(key) ?? usual;
    if (column !== usual) ignored(key, `and reads the column ${usual}.`, `Rename the column ${column} to ${usual}.`);
  }
  const chat = chatSettingsOf(entry);
  const thinking = entry.string("field_thinking");
  if (thinking && thinking !== chat.thinkingKey && !chat.mappings.some(([, source]) => source === thinking)) {
    const fix = `Add ${chat.thinkingKey}: ${thinking} to message_property_mappings.`;
    ignored("field_thinking", `and never renames ${thinking} in a turn.`, fix);
  }
  const [name, jinja] = entry === config ? [] : [entry.string("chat_template"), entry.string("chat_template_jinja")];
  if (name === "jinja" && !jinja)
    entry.fail("chat_template", "chat_template is jinja, and there is no template.", "Add chat_template_jinja.");
  if (jinja && name !== "jinja")
    ignored(
      "chat_template_jinja",
      "unless the dataset's chat_template is jinja.",
      "Add chat_template: jinja beside it.",
    );
  return {
    type,
    hasPath,
    template: name && name !== "tokenizer_default" ? { name, jinja } : undefined,
    chat,
    textColumn: entry.string("field"),
    prompt: custom && promptOf(custom),
  };
}

function unfollowType(entry: Section): void {
  entry.unfollowed("type", "It is Python code that Tokenloom has no rules for, so the dataset's rows are left out.");
}

/** Whether a discarded key only says what axolotl does anyway. */
function isDefaultInDpo(entry: Section, key: string): boolean {
  if (key.startsWith("message_field_")) return key === `message_field_${entry.value(key)}`;
  const mapping = key === "roles" || key === "message_property_mappings" ? entry.section(key) : undefined;
  return mapping?.keys().every((name) => String(mapping.strings(name)) === name) ?? false;
}

const DEFAULT_CHAT: ChatSettings = {
  mappings: [
    ["role", "role"],
    ["content", "content"],
  ],
  rolesToTrain: ["assistant"],
  trainOnEos: "turn",
  trainOnEot: "turn",
  thinkingKey: "reasoning_content",
  splitsThinking: false,
  dropsSystemTurn: false,
};

function chatSettingsOf(entry: Section): ChatSettings {
  const given = entry.section("message_property_mappings");
  const mappings = new Map(given?.keys().map((key) => [key, given.string(key) ?? key]));
  for (const key of ["role", "content"]) {
    const older = entry.string(`message_field_${key}`);
    if (older && (mappings.get(key) ?? older) !== older) {
      const message = `message_field_${key} and message_property_mappings name different keys.`;
      entry.fail(`message_field_${key}`, message, "Remove one of them.");
    }
    mappings.set(key, older ?? mappings.get(key) ?? key);
  }
  const roles = entry.section("roles");
  const trainOnEos = entry.choice("train_on_eos", END_CHOICES) ?? DEFAULT_CHAT.trainOnEos;
  return {
    messagesColumn: entry.string("field_messages"),
    mappings: [...mappings],
    roles: roles?.keys().length
      ? roles.keys().flatMap((role) => (roles.strings(role) ?? []).map((source): [string, string] => [source, role]))
      : undefined,
    rolesToTrain: entry.strings("roles_to_train") ?? DEFAULT_CHAT.rolesToTrain,
    trainOnEos,
    trainOnEot: entry.choice("train_on_eot", END_CHOICES) ?? trainOnEos,
    trainingKey: entry.string("message_field_training"),
    trainingDetailKey: entry.string("message_field_training_detail"),
    thinkingKey: entry.string("template_thinking_key") || DEFAULT_CHAT.thinkingKey,
    splitsThinking: entry.boolean("split_thinking") ?? false,
    dropsSystemTurn: entry.boolean("drop_system_message") ?? false,
  };
}

function promptOf(type: Section): Prompt {
  const column = (part: string): string => type.string(`field_${part}`) ?? part;
  const system = type.string("system_prompt") ?? "";
  const prompt: Prompt = {
    columns: {
      instruction: column("instruction"),
      input: column("input"),
      output: column("output"),
      system: column("system"),
    },
    optional: ["input", "output", "system"],
    format: type.string("format") ?? "{instruction} {input} ",
    noInputFormat: type.string("no_input_format") ?? "{instruction} ",
    systemFormat: type.string("system_format") ?? "{system}",
    system,
    noInputSystem: system,
    outputPrefix: "",
  };
  type.unfollowRest();
  return prompt;
}

function pairFormatsOf(type: Section): PairFormats {
  const [prompt, chosen, rejected] = ["prompt", "chosen", "rejected"].map((part) => ({
    column: type.string(`field_${part}`) ?? part,
    format: type.string(`${part}_format`) || `{${part}}`,
  }));
  const systemColumn = type.string("field_system") ?? "system";
  type.unfollowRest();
  return { prompt, chosen, rejected, systemColumn };
}

/** The same columns for Tokenloom's own reading, which gives content lengths and most checks. */
function mapOf(settings: DatasetSettings): Record<string, string> | undefined {
  const { type, chat, pairFormats, textColumn, chosenColumn, rejectedColumn } = settings;
  if (type === "completion") return { text: textColumn ?? "text" };
  if (type === "chat_template") {
    const turnKeys = chat.mappings.filter(([key, source]) => (key === "role" || key === "content") && source !== key);
    return { messages: chat.messagesColumn ?? "messages", ...Object.fromEntries(turnKeys) };
  }
  if (pairFormats) {
    const { prompt, chosen, rejected } = pairFormats;
    return { prompt: prompt.column, chosen: chosen.column, rejected: rejected.column };
  }
  if (chosenColumn || rejectedColumn)
    return { chosen: chosenColumn ?? "chosen", rejected: rejectedColumn ?? "rejected" };
  const columns = (settings.prompt ?? (type ? promptTypeOf(type) : undefined))?.columns;
  if (!columns || (columns.instruction === "instruction" && columns.output === "output")) return undefined;
  return { instruction: columns.instruction, output: columns.output };
}
