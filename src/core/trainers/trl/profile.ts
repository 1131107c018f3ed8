import { roundHalfEven } from "../../../contracts/rounding";
import { entriesOf, field, type JsonObject, objectOf } from "../../../json/value";
import type { TemplateSource } from "../../encode/spec";
import type { Shape } from "../../records/shape";
import { firstRowOf, hasColumn, modelSettings } from "../chat-rows";
import type { Section } from "../config";
import { datasetsOfCall } from "../load-dataset";
import { defineProfile, type Plan, type PlanContext, type TokenEdits } from "../profile";
import { dpoEncoder } from "./dpo";
import { DPO_KEYS, isHarmless, SFT_KEYS } from "./keys";
import type { TrlDataset, TrlSettings } from "./settings";
import { sftEncoder } from "./sft";
import { trainingTemplates } from "./training-template";

const DEFAULT_MAX_LENGTH = 1024;

export const profile = defineProfile<TrlSettings, TrlDataset>({
  package: { folder: "trl", distribution: "trl", testedVersion: "1.20.0" },
  keys: { model: "model_name_or_path", maxLength: "max_length" },
  flags: {
    "trainOn=all": { assistant_only_loss: false, completion_only_loss: false },
    "overflow=left": { truncation_mode: "keep_end" },
  },
  isHarmless,

  async datasets(context) {
    const { config } = context;
    const [name, split] = [config.string("dataset_config"), config.string("dataset_train_split")];
    const named = datasetsOfCall({ section: config, key: "dataset_name", name, split }, {}, context);
    const listed = config.sections("datasets").flatMap((section) => {
      const settings = { columns: section.strings("columns"), fraction: section.number("fraction") };
      const call = {
        section,
        key: "path",
        name: section.string("name"),
        split: section.string("split"),
        files: section,
      };
      const datasets = datasetsOfCall(call, settings, context);
      if (datasets.length === 0)
        section.fail("path", "The dataset has no path.", "Add path: a folder, a Hub id or json.");
      if (datasets.length > 1 && settings.fraction !== undefined)
        section.unfollowed("fraction", "Tokenloom gives the share to each of the dataset's files.");
      section.unfollowRest();
      return datasets;
    });
    if (listed.length > 0 && config.value("test_split_size") !== undefined)
      config.unfollowed("test_split_size", "TRL holds rows out by chance, and Tokenloom counts them all.");
    return listed.length > 0 ? listed : named;
  },

  async plan(context) {
    const { config, datasets } = context;
    const stage = stageOf(config, await firstRowOf(context));
    const isSft = stage !== "dpo";
    const maxLength = config.has("max_length") ? config.count("max_length") : DEFAULT_MAX_LENGTH;
    const strategy = isSft && config.choice("packing_strategy", ["bfd", "bfd_split", "bfd-requeue", "wrapped"]);
    const settings: TrlSettings = {
      stage,
      maxLength,
      keepsEnd: config.choice("truncation_mode", ["keep_start", "keep_end"]) === "keep_end",
      textField: (isSft && config.string("dataset_text_field")) || "text",
      assistantOnly: isSft && config.boolean("assistant_only_loss") === true,
      completionOnly: isSft ? config.boolean("completion_only_loss") : undefined,
      packing:
        isSft && config.boolean("packing") ? (strategy === "bfd-requeue" ? "bfd_split" : strategy || "bfd") : undefined,
      paddingFree: config.boolean("padding_free") === true,
      fractions: fractionsOf(config, datasets),
    };
    const { packing } = settings;
    if (packing && maxLength === undefined)
      config.fail("packing", "TRL will stop: packing needs a max_length.", "Set max_length, or turn packing off.");
    if (packing === "wrapped" && settings.paddingFree)
      config.unfollowed(
        "padding_free",
        "It masks the first token of each wrapped sequence, wherever that falls in a row.",
      );
    await nameOtherModels(context);
    const isSaid = config.has("assistant_only_loss") || config.has("completion_only_loss");
    const { templates, tokens } = isSft ? await templateAndTokens(context, settings) : {};
    return {
      templates,
      tokens: { ...tokens, rebuildAs: context.tokenizerClass },
      settings,
      maxLength,
      overflow: settings.keepsEnd && !packing ? "left" : "right",
      packs: packing !== undefined,
      selectsRows: settings.fractions !== undefined,
      masksPromptsWith: isSaid ? undefined : { key: "assistant_only_loss", value: "true" },
    };
  },

  start: (settings, context) => (dataset, given) => {
    const columns = dataset?.columns;
    const shape = columns ? { ...given, sampleKeys: columns } : given;
    const isDpo = settings.stage ? settings.stage === "dpo" : isPair({}, shape);
    const encode = (isDpo ? dpoEncoder : sftEncoder)(settings, context, shape);
    if (!columns) return encode;
    return (row, options) =>
      encode({ ...row, value: objectOf(entriesOf(row.value).filter(([key]) => columns.includes(key))) }, options);
  },

  plainRows: () => ({ needles: [] }),

  timesTrained({ fractions = [] }, numRows) {
    const sum = fractions.reduce((total, fraction) => total + fraction, 0);
    const shares = fractions.map((fraction) => fraction / sum);
    const total = Math.min(...shares.map((share, index) => (share > 0 ? numRows[index] / share : Infinity)));
    return shares.map((share, index) => new Uint32Array(numRows[index]).fill(1, 0, roundHalfEven(share * total)));
  },
});

function isPair(row: JsonObject, shape: Shape): boolean {
  return hasColumn(row, "chosen", shape) && hasColumn(row, "rejected", shape);
}

/** A config does not say which command it is for. Its keys tell, or else its first row. */
function stageOf(config: Section, row: JsonObject | undefined): TrlSettings["stage"] {
  if (DPO_KEYS.some((key) => config.has(key))) return "dpo";
  const isSaid = SFT_KEYS.some((key) => config.has(key));
  if (!row) return isSaid ? "sft" : undefined;
  const columns = config.sections("datasets")[0]?.strings("columns");
  const has = (key: string): boolean => field(row, key) !== undefined && (columns?.includes(key) ?? true);
  const isForSft = isSaid && ["messages", "completion", config.string("dataset_text_field") ?? "text"].some(has);
  return has("chosen") && has("rejected") && !isForSft ? "dpo" : "sft";
}

function fractionsOf(config: Section, datasets: PlanContext<TrlDataset>["datasets"]): number[] | undefined {
  const fractions = datasets.flatMap(({ settings }) => settings.fraction ?? []);
  if (fractions.length === 0 || datasets.length === 1) return undefined;
  if (fractions.length === datasets.length && fractions.some((fraction) => fraction > 0)) return fractions;
  return config.fail(
    "datasets",
    "TRL will stop: only some datasets have a fraction.",
    "Give all of them one, or none.",
  );
}

/** Names what makes TRL load something else than the tokenizer that was read. */
async function nameOtherModels(context: PlanContext): Promise<void> {
  const { config } = context;
  const revision = config.string("model_revision") ?? "main";
  if (revision !== "main") config.unfollowed("model_revision", "Tokenloom reads the model's main revision.");
  if ("vision_config" in (await modelSettings(context, "config.json")))
    config.unfollowed(
      "model_name_or_path",
      "TRL gives this model's rows to its processor, and Tokenloom to its tokenizer.",
    );
}

async function templateAndTokens(
  context: PlanContext,
  { assistantOnly }: TrlSettings,
): Promise<Pick<Plan<unknown>, "templates" | "tokens">> {
  const { config, tokenizer, isTemplateGiven } = context;
  const eos = config.string("eos_token");
  if (eos !== undefined && tokenizer.tokenToId(eos) === undefined)
    config.fail("eos_token", `TRL will stop: ${eos} is not in the vocabulary.`, "Name one of the tokenizer's tokens.");
  const path = config.string("chat_template_path");
  const { templates, tokens } = path === undefined || isTemplateGiven ? {} : await takenFrom(path, context);
  return {
    templates:
      (assistantOnly ? await trainingTemplates(templates ?? context.templates, context) : undefined) ?? templates,
    tokens: tokens ?? (eos === undefined ? undefined : { named: { eos_token: eos } }),
  };
}

/** A template's file, or another model, which also gives its added tokens and its eos token. */
async function takenFrom(
  path: string,
  { config, locate, readText, templatesOf, tokenizerOf, tokenizer }: PlanContext,
): Promise<{ templates?: TemplateSource[]; tokens?: TokenEdits }> {
  const key = "chat_template_path";
  if (/\.(jinja|j2)$/.test(path)) {
    const found =
      (await readText(locate(path) ?? path)) ?? config.fail(key, `There is no file ${path}.`, "Check the path.");
    return {
      templates: [{ name: "default", source: found.text.replace(/\r\n?/g, "\n"), file: found.file, isWholeFile: true }],
    };
  }
  const templates = (await templatesOf(path)).filter(({ name }) => name === "default");
  if (templates.length === 0)
    config.fail(key, `${path} has no chat template.`, "Name an instruct model, or a .jinja file.");
  const other = await tokenizerOf(path);
  const add = other.addedTokens
    .filter(({ content }) => tokenizer.tokenToId(content) === undefined)
    .toSorted((a, b) => a.id - b.id)
    .map(({ id: _, ...token }) => ({ normalized: false, ...token }));
  const eos = other.config.specialTokens.eos_token;
  return { templates, tokens: { add, named: eos === undefined ? {} : { eos_token: eos } } };
}
