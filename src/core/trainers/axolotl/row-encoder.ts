// Chooses the rules for one dataset.
import { InputError } from "../../../contracts/errors";
import type { Problem } from "../../../contracts/problem";
import type { TemplateSource } from "../../encode/spec";
import type { Shape } from "../../records/shape";
import { crash, refuse } from "../failure";
import type { RowEncoder, StartContext } from "../profile";
import { chatEncoder } from "./chat";
import { dpoEncoder } from "./dpo";
import { formattedPair, type PairReader, promptedPair, readyPair, templatedPair } from "./pair-texts";
import { type DatasetSettings, type Prompt, type Settings, templateKey } from "./settings";
import { completionEncoder, isTokenized, promptEncoder, segmentsEncoder, tokenizedEncoder } from "./untemplated";

export function rowEncoder(
  settings: Settings,
  given: DatasetSettings,
  shape: Shape,
  context: StartContext,
): RowEncoder {
  const isOpen = !given.hasPath && !given.prompt && !given.pairFormats;
  const isDpo = settings.isDpo || (isOpen && !given.type && shape.columns.chosen !== undefined);
  const dataset = isOpen && !given.type ? inferred(given, shape, isDpo) : given;
  // With no line of a config to blame, each row says it.
  const { template } = settings;
  if (isOpen && !given.template && dataset.type?.startsWith("chat_template") && "code" in template)
    return () => crash(template.message, template.fix ?? "");
  if (isDpo) return dpoEncoder(settings, pairReader(settings, dataset, shape, context), context.tokenizer);
  const [tokenized, typed] = [tokenizedEncoder(settings, context), supervised(settings, dataset, shape, context)];
  return (row, options) => (isTokenized(row.value) ? tokenized : typed)(row, options);
}

/** For rows that no config names: the type and the columns that a config for their shape would have. */
function inferred(dataset: DatasetSettings, { name, columns }: Shape, isDpo: boolean): DatasetSettings {
  if (name === "alpaca" && !isDpo) return { ...dataset, type: "alpaca" };
  if (name === "text" && !isDpo) return { ...dataset, type: "completion" };
  const turns = isDpo ? (columns.prompt ?? columns.messages) : columns.messages;
  const chat = { ...dataset.chat, messagesColumn: dataset.chat.messagesColumn ?? turns?.path };
  if (isDpo)
    return { ...dataset, chat, type: chat.messagesColumn ? "chat_template.default" : "chat_template.argilla_chat" };
  const shareGptKeys: Record<string, string> = name === "sharegpt" ? { role: "from", content: "value" } : {};
  chat.mappings = chat.mappings.map(([key, source]) => [key, (key === source && shareGptKeys[key]) || source]);
  return { ...dataset, chat, type: "chat_template" };
}

function usable<Value extends TemplateSource[] | Prompt>(value: Value | Problem): Value {
  if ("code" in value) throw new InputError(value);
  return value;
}

const unknownType = (type: string) => (): never =>
  refuse(`Tokenloom has no rules for axolotl's type ${type}.`, "Look at the rows that axolotl saves instead.");

function supervised(settings: Settings, dataset: DatasetSettings, shape: Shape, context: StartContext): RowEncoder {
  const { type, template } = dataset;
  const { tokenizer } = context;
  if (dataset.prompt) return promptEncoder(settings, dataset.prompt, shape, tokenizer);
  switch (type) {
    case undefined:
      return () =>
        crash("It lacks input_ids, attention_mask or labels.", "Give the dataset a type, such as chat_template.");
    case "chat_template": {
      const templates = template ? settings.datasetTemplates[templateKey(template)] : usable(settings.template);
      return chatEncoder(settings, dataset.chat, templates, shape, context);
    }
    case "completion":
      return completionEncoder(settings, dataset.textColumn ?? "text", shape, tokenizer);
    case "input_output":
      return segmentsEncoder(settings, shape, tokenizer);
    default:
      if (!Object.hasOwn(settings.prompts, type)) return unknownType(type);
      return promptEncoder(settings, usable(settings.prompts[type]), shape, tokenizer);
  }
}

function pairReader(settings: Settings, dataset: DatasetSettings, shape: Shape, context: StartContext): PairReader {
  const { type = "passthrough.default", pairFormats } = dataset;
  if (pairFormats) return formattedPair(pairFormats, shape);
  if (type === "passthrough.default") return readyPair(shape);
  const isWhole = type === "chat_template.argilla_chat";
  if (isWhole || type === "chat_template.default")
    return templatedPair(context.chatTemplate(usable(settings.template)), dataset, isWhole, shape);
  return Object.hasOwn(settings.pairPrompts, type)
    ? promptedPair(settings.pairPrompts[type], shape)
    : unknownType(type);
}
