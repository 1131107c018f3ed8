// The rules of `mlx_lm.lora`.
import { field, type JsonObject, keysOf } from "../../../json/value";
import type { EncodeOptions, TrainerOutcome } from "../../encode/encoder";
import type { DataRecord, Message } from "../../records/record";
import type { Tokenizer } from "../../tokenizer/tokenizer";
import { chatPiece, chatRecord, hasColumn, modelSettings, textAt, toolsOf, turnsAt } from "../chat-rows";
import type { Section } from "../config";
import { crash } from "../failure";
import { datasetsOfCall } from "../load-dataset";
import { defineProfile } from "../profile";
import { framedPiece, joinPieces, keepFirst, type Piece, sequenceOf, tokenPiece } from "../sequence";

type Columns = Record<"prompt" | "completion" | "chat" | "text", string>;

interface MlxSettings {
  maxLength: number;
  masksPrompt: boolean;
  hasThinking: boolean;
  columns: Columns;
}

const DEFAULT_MAX_LENGTH = 2048;

const HARMLESS = new Set(
  `train test fine_tune_type optimizer optimizer_config seed num_layers lora_layers batch_size iters val_batches
  learning_rate steps_per_report steps_per_eval resume_adapter_file adapter_path save_every test_batches grad_checkpoint
  grad_accumulation_steps clear_cache_threshold lr_schedule lora_parameters report_to project_name wandb
  trust_remote_code config`.split(/\s+/),
);

/** A vocabulary with all the tokens of one of these makes mlx-lm pass `enable_thinking=True`, and else `False`. */
const THINKING_TOKENS = [
  ["<think>", "</think>"],
  ["<longcat_think>", "</longcat_think>"],
  ["<|think:start|>", "<|think:end|>"],
  ["<|channel>", "<channel|>"],
  ["<|open|>", "<|close|>", "<|sep|>"],
];

const columnsIn = (section: Section): Columns => ({
  prompt: section.string("prompt_feature") ?? "prompt",
  completion: section.string("completion_feature") ?? "completion",
  chat: section.string("chat_feature") ?? "messages",
  text: section.string("text_feature") ?? "text",
});

export const profile = defineProfile<MlxSettings, Columns | undefined>({
  package: { folder: "mlx_lm", distribution: "mlx-lm", testedVersion: "0.32.2" },
  keys: { model: "model", maxLength: "max_seq_length" },
  flags: { "trainOn=all": { mask_prompt: false }, "trainOn=last": { mask_prompt: true } },
  isHarmless: (key) => HARMLESS.has(key),

  async datasets(context) {
    const { config, locate } = context;
    const data = config.string("data");
    const listed = config.sections("hf_dataset").flatMap((section) => {
      const files = section.section("config");
      const split = section.string("train_split") ?? "train[:80%]";
      const call = { section, key: "path", split, name: files?.string("name"), files };
      const datasets = datasetsOfCall(call, columnsIn(section), context);
      if (datasets.length === 0) section.fail("path", "The dataset has no path.", "Add path: a folder or a Hub id.");
      section.unfollowRest((key) => key === "valid_split" || key === "test_split");
      files?.unfollowRest((key) => key === "trust_remote_code");
      return datasets;
    });
    if (listed.length > 0 || data === undefined) return listed;
    const folder = locate(data);
    if (folder === undefined) return datasetsOfCall({ section: config, key: "data" }, undefined, context);
    const [file, at] = [`${folder.replace(/[\\/]+$/, "")}/train.jsonl`, config.at("data")];
    const problem = {
      code: "file-not-found",
      severity: "error",
      message: `mlx-lm reads train.jsonl in the folder that data names, and there is no ${file}.`,
      fix: "Name the folder, and call the file train.jsonl.",
      at,
    } as const;
    return [{ name: data, data: file, at, settings: undefined, problem: locate(file) ? undefined : problem }];
  },

  async plan(context) {
    const { config, tokenizer } = context;
    if ("chat_template_type" in (await modelSettings(context, "tokenizer_config.json")))
      config.unfollowed("model", "mlx-lm writes this model's conversations with Python code, and no template.");
    const maxLength = config.count("max_seq_length") ?? DEFAULT_MAX_LENGTH;
    const masksPrompt = config.boolean("mask_prompt");
    const hasThinking = THINKING_TOKENS.some((tokens) =>
      tokens.every((token) => tokenizer.tokenToId(token) !== undefined),
    );
    return {
      settings: { maxLength, masksPrompt: masksPrompt ?? false, hasThinking, columns: columnsIn(config) },
      maxLength,
      overflow: "right",
      tokens: { rebuildAs: context.tokenizerClass },
      masksPromptsWith: masksPrompt === undefined ? { key: "mask_prompt", value: "true" } : undefined,
    };
  },

  plainRows({ masksPrompt, hasThinking }, { chatTemplate }, messages) {
    const textOf = (count: number, generationPrompt: boolean): string =>
      chatTemplate().render(
        { messages: messages.slice(0, count) },
        { generationPrompt, variables: { enable_thinking: hasThinking } },
      ).text;
    const prompt = (): string => textOf(messages.length - 1, messages.at(-1)?.role === "assistant");
    // The length of another text than the row's start would end wherever the contents put it.
    return masksPrompt && !textOf(messages.length, false).startsWith(prompt()) ? undefined : { needles: [] };
  },

  start(settings, context) {
    const variables = { enable_thinking: settings.hasThinking };
    const outcome = (piece: Piece, start: number, record: DataRecord): TrainerOutcome => {
      const end = piece.ids.length;
      return { sides: [sequenceOf(piece, [{ start, end }], keepFirst(end, settings.maxLength))], record };
    };
    const ofChat = (
      row: JsonObject,
      messages: Message[],
      own: DataRecord | undefined,
      options: EncodeOptions,
    ): TrainerOutcome => {
      const chat = { messages, tools: toolsOf(row, { parses: false }) };
      const piece = chatPiece(context, chat, { ...options, variables });
      if (!settings.masksPrompt) return outcome(piece, 0, chatRecord(own, chat));
      // The prompt's length is taken on trust, even where its tokens are not those that the whole row starts with.
      const generationPrompt = messages.at(-1)?.role === "assistant";
      const prompt = chatPiece(context, { ...chat, messages: messages.slice(0, -1) }, { generationPrompt, variables });
      return outcome(piece, prompt.ids.length, chatRecord(own, chat));
    };
    return (columns = settings.columns, shape) =>
      ({ value: row, record }, options) => {
        const has = (key: string): boolean => hasColumn(row, key, shape);
        if (has(columns.prompt) && has(columns.completion)) {
          const messages = [
            { role: "user", content: valueAt(row, columns.prompt) },
            { role: "assistant", content: valueAt(row, columns.completion) },
          ];
          return ofChat(row, messages, undefined, options);
        }
        if (has(columns.chat)) return ofChat(row, turnsAt(row, columns.chat), record, options);
        if (!has(columns.text)) {
          crash(
            `It reads "${columns.chat}", "${columns.prompt}" with "${columns.completion}", or "${columns.text}", and the row has: ${keysOf(row).slice(0, 12).join(", ")}.`,
            "Convert the rows to messages, or name their columns as prompt_feature and completion_feature.",
          );
        }
        if (settings.masksPrompt) crash("Plain text has no prompt to mask.", "Turn mask_prompt off.");
        const text = textAt(row, columns.text);
        return outcome(textWithEos(text, context.tokenizer, options), 0, { kind: "text", text });
      };
  },
});

function valueAt(row: JsonObject, key: string): JsonObject[string] {
  const value = field(row, key);
  return value === undefined ? crash(`"${key}" is missing.`, "Add it, or drop the row.", key) : value;
}

function textWithEos(text: string, tokenizer: Tokenizer, options: EncodeOptions): Piece {
  const piece = framedPiece(tokenizer, text, options);
  const eos = tokenizer.tokenToId(tokenizer.config.specialTokens.eos_token ?? "");
  if (piece.ids.length === 0) crash("The text is empty.", "Drop the row.");
  if (eos === undefined) crash("The tokenizer has no eos token.", "Set eos_token in its tokenizer_config.json.");
  return piece.ids.at(-1) === eos ? piece : joinPieces([piece, tokenPiece(tokenizer, eos)]);
}
