// Unsloth's supervised training as its notebooks set it up: its own tokenizing, then `train_on_responses_only`.
import { field, isObject, type JsonObject, keysOf } from "../../../json/value";
import type { EncodeOptions, TokenRange, TrainerOutcome } from "../../encode/encoder";
import type { DataRecord, Message } from "../../records/record";
import type { Shape } from "../../records/shape";
import {
  type Chat,
  chatPiece,
  chatRecord,
  firstRowOf,
  hasColumn,
  isTurns,
  refuseMedia,
  textAt,
  toolsOf,
  turnsAt,
} from "../chat-rows";
import type { Section } from "../config";
import { crash, dropped, refuse } from "../failure";
import { defineProfile, type RowEncoder, type StartContext } from "../profile";
import { framedPiece, keepFirst, keepLast, type Piece, sequenceOf, textPiece } from "../sequence";
import { dpoEncoder } from "../trl/dpo";
import { isHarmless } from "../trl/keys";
import { profile as trl } from "../trl/profile";
import { withEos } from "../trl/rows";
import type { TrlDataset } from "../trl/settings";
import { findMarkers } from "./find-markers";
import { type ResponseRules, responseMasker } from "./responses";

interface UnslothSettings extends Pick<ResponseRules, "lastOnly" | "maskedOut"> {
  markers?: Pick<ResponseRules, "instruction" | "response">;
  /** Without it, conversations are masked, and other rows only if there are markers. */
  masksPrompts?: boolean;
  maxLength?: number;
  keepsEnd: boolean;
  textField: string;
  completionOnly: boolean;
  /** False where the template or the first row writes BOS itself. */
  addsFrame: boolean;
}

const ROLES = new Map(
  Object.entries({
    system: "system",
    user: "user",
    human: "user",
    input: "user",
    gpt: "assistant",
    assistant: "assistant",
    output: "assistant",
  }),
);

export const profile = defineProfile<UnslothSettings, TrlDataset>({
  package: { folder: "unsloth_zoo", distribution: "unsloth_zoo", testedVersion: "2026.10.9" },
  keys: { model: "model_name", maxLength: "max_seq_length", tokenizer: ["model_name", "model_name_or_path"] },
  flags: {
    "trainOn=all": { train_on_responses_only: false, completion_only_loss: false },
    "trainOn=last": { last_response_only: true },
    "overflow=left": { truncation_mode: "keep_end" },
  },
  isHarmless: (key) => isHarmless(key) || key === "full_finetuning" || key === "random_state",
  datasets: trl.datasets,

  async plan(context) {
    const { config, tokenizer, templates, datasets } = context;
    const [ofModel, ofTrainer] = [config.count("max_seq_length"), config.count("max_length")];
    const maxLength = ofModel && ofTrainer ? Math.min(ofModel, ofTrainer) : (ofModel ?? ofTrainer);
    const textField = config.string("dataset_text_field") ?? "text";
    const first = (await firstRowOf(context)) ?? {};
    if (config.boolean("force_match") === false)
      config.unfollowed("force_match", "Tokenloom matches the markers whole.");
    for (const key of ["packing", "assistant_only_loss"])
      if (config.boolean(key)) config.unfollowed(key, "What Unsloth does then depends on the TRL beside it.");
    if (datasets.some(({ settings }) => settings.columns ?? settings.fraction))
      config.unfollowed("datasets", "Tokenloom reads every column and every row of each.");
    if ("chosen" in first)
      config.unfollowed("DPOTrainer", "These are TRL's rules, and Unsloth's changes to them are not tested.");
    const bos = tokenizer.config.specialTokens.bos_token;
    const opening = field(first, "completion" in first ? "prompt" : textField);
    const writesBos =
      bos !== undefined &&
      (templates.some(({ source }) => source.includes(bos)) ||
        (typeof opening === "string" && opening.startsWith(bos)));
    const keepsEnd = config.choice("truncation_mode", ["keep_start", "keep_end"]) === "keep_end";
    return {
      maxLength,
      overflow: keepsEnd ? "left" : "right",
      tokens: { rebuildAs: context.tokenizerClass },
      settings: {
        markers: markersIn(config),
        masksPrompts: config.boolean("train_on_responses_only"),
        lastOnly: config.boolean("last_response_only") ?? false,
        maskedOut: config.strings("mask_out_tokens") ?? [],
        completionOnly: config.boolean("completion_only_loss") ?? true,
        addsFrame: !writesBos,
        maxLength,
        keepsEnd,
        textField,
      },
    };
  },

  plainRows({ markers, masksPrompts, maskedOut }, { chatTemplate, tokenizer }) {
    const found = masksPrompts === false ? {} : (markers ?? findMarkers(chatTemplate(), tokenizer));
    return { needles: [...Object.values<string>(found), ...maskedOut].map((text) => text.trim()) };
  },

  start: (settings, context) => (_, shape) =>
    hasColumn({}, "chosen", shape) && hasColumn({}, "rejected", shape)
      ? dpoEncoder({ ...settings, assistantOnly: false, paddingFree: false }, context, shape)
      : sftEncoder(settings, context, shape),
});

function markersIn(config: Section): UnslothSettings["markers"] {
  const [instruction, response] = ["instruction_part", "response_part"].map((key) => {
    const text = config.string(key);
    if (text === "")
      config.fail(key, `${key} is empty.`, "Give the text that starts such a turn, or leave the key out.");
    // A shell hands on `\n` as two characters, where Python's source means a line break.
    return text?.replaceAll("\\n", "\n");
  });
  if (instruction !== undefined && response !== undefined) return { instruction, response };
  if (instruction === response) return undefined;
  const given = instruction === undefined ? "response_part" : "instruction_part";
  return config.fail(
    given,
    "Unsloth will stop: it takes both markers or neither.",
    "Set instruction_part and response_part.",
  );
}

function sftEncoder(settings: UnslothSettings, context: StartContext, shape: Shape): RowEncoder {
  const { tokenizer } = context;
  const { maxLength, textField, markers } = settings;
  const encodeText = (text: string, options: EncodeOptions): Piece =>
    (settings.addsFrame ? framedPiece : textPiece)(tokenizer, text, options);
  let maskOf: ((ids: Uint32Array) => Uint8Array) | undefined;

  /** The markers are looked for after the cut. What is cut off keeps the mask that it would have had. */
  function outcome(piece: Piece, kept: TokenRange[], record: DataRecord, promptLength = 0): TrainerOutcome {
    const { ids } = piece;
    const isChat = record.kind === "conversation" && record.numPromptMessages === undefined;
    if (!(settings.masksPrompts ?? (isChat || markers !== undefined)))
      return { sides: [sequenceOf(piece, [{ start: promptLength, end: ids.length }], kept)], record };
    maskOf ??= responseMasker(
      { ...settings, ...(markers ?? findMarkers(context.chatTemplate(), tokenizer)) },
      tokenizer,
    );
    const mask = maskOf(ids);
    const hasAnswer = mask.includes(1);
    if (ids.length > (maxLength ?? Infinity)) {
      const places = kept.flatMap(({ start, end }) => Array.from({ length: end - start }, (_, index) => start + index));
      for (const [index, bit] of maskOf(Uint32Array.from(places, (place) => ids[place])).entries())
        mask[places[index]] = bit;
    }
    mask.fill(0, 0, promptLength);
    const sides = [sequenceOf(piece, mask, kept)];
    if (kept.some(({ start, end }) => mask.subarray(start, end).includes(1))) return { sides, record };
    const reason = hasAnswer
      ? dropped("No trained token is left after the cut.", "Raise max_seq_length.")
      : dropped(
          "No answer follows the response marker in this row.",
          "Set response_part to what the template writes before an answer.",
        );
    return { sides, record, dropped: reason };
  }

  function chatOf(row: JsonObject, messages: Message[], parses: boolean): Chat {
    const variables = field(row, "chat_template_kwargs");
    return { messages, tools: toolsOf(row, { parses }), variables: isObject(variables) ? variables : undefined };
  }

  function ofCompletion(row: JsonObject, own: DataRecord | undefined, options: EncodeOptions): TrainerOutcome {
    const finish = (prompt: Piece, piece: Piece, record: DataRecord): TrainerOutcome =>
      outcome(piece, keepFirst(piece.ids.length, maxLength), record, settings.completionOnly ? prompt.ids.length : 0);
    if (!isTurns(row.prompt)) {
      const [prompt, completion] = [textAt(row, "prompt"), textAt(row, "completion")];
      const piece = encodeText(prompt + withEos(completion, tokenizer), options);
      return finish(encodeText(prompt, {}), piece, { kind: "completion", prompt, completion });
    }
    const prompt = chatOf(row, turnsAt(row, "prompt"), false);
    const messages = [...prompt.messages, ...turnsAt(row, "completion")];
    const chat = { ...prompt, messages, numPromptMessages: prompt.messages.length };
    return finish(
      chatPiece(context, prompt, { generationPrompt: true }),
      chatPiece(context, chat, options),
      chatRecord(own, chat),
    );
  }

  /** The tokenizer makes this cut, so its own tokens around the text stay. */
  function keptOfText({ ids: { length } }: Piece): TokenRange[] {
    if (maxLength === undefined || length <= maxLength) return keepFirst(length);
    const frame = settings.addsFrame ? tokenizer.frames.single : [];
    const before = Math.max(
      frame.findIndex((part) => "sequence" in part),
      0,
    );
    const head =
      tokenizer.config.truncationSide === "left" ? before : maxLength - Math.max(frame.length - before - 1, 0);
    return [...keepFirst(length, head), ...keepLast(length, maxLength - head)].filter(({ start, end }) => start < end);
  }

  return ({ value: row, record: own }, options) => {
    const has = (key: string): boolean => hasColumn(row, key, shape);
    refuseMedia(row, shape);
    if (has("input_ids"))
      refuse("Tokenloom does not follow Unsloth on rows that are already tokenized.", "Read them with no trainer.");
    if (has("prompt") && has("completion")) return ofCompletion(row, own, options);
    if (has(textField)) {
      const text = textAt(row, textField);
      const piece = encodeText(text, options);
      return outcome(piece, keptOfText(piece), { kind: "text", text });
    }
    if (!has("messages") && !has("conversations")) {
      crash(
        `It needs a formatting_func for rows with these columns: ${keysOf(row).slice(0, 12).join(", ")}.`,
        "Convert the rows to messages, or name the column of the text as dataset_text_field.",
      );
    }
    const chat = chatOf(row, has("messages") ? turnsAt(row, "messages") : standardized(row), true);
    const piece = chatPiece(context, chat, options);
    return outcome(
      piece,
      (settings.keepsEnd ? keepLast : keepFirst)(piece.ids.length, maxLength),
      chatRecord(own, chat),
    );
  };
}

/** As `standardize_data_formats`. */
function standardized(row: JsonObject): Message[] {
  return turnsAt(row, "conversations").map((turn, index) => {
    const [given, content] = [turn.from ?? turn.role, turn.value ?? turn.content];
    const role = typeof given === "string" ? ROLES.get(given.trim().toLowerCase()) : undefined;
    if (role && typeof content === "string") return { role, content };
    const fix = "Convert the rows to messages.";
    return crash(
      "It standardizes only text turns of the system, the user and the assistant.",
      fix,
      `conversations[${index}]`,
    );
  });
}
