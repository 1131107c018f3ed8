// The rules of TRL's SFTTrainer.
import { formatNumber } from "../../../contracts/wording";
import { entriesOf, field, isObject, type Json, type JsonObject, keysOf, objectOf } from "../../../json/value";
import type { EncodeOptions, TokenRange, TrainerOutcome } from "../../encode/encoder";
import { tokensOf } from "../../encode/mask";
import { type DataRecord, IGNORED_LABEL } from "../../records/record";
import type { Shape } from "../../records/shape";
import { type Chat, chatPiece, chatRecord, hasColumn, refuseMedia, textAt, turnsAt } from "../chat-rows";
import { crash, dropped, refuse } from "../failure";
import type { RowEncoder, StartContext } from "../profile";
import { framedPiece, keepFirst, numShared, type Piece, sequenceOf, textPiece } from "../sequence";
import { chatExtras, isConversational, keptOf, withEos } from "./rows";
import type { TrlSettings } from "./settings";

interface Labelled {
  piece: Piece;
  mask: Uint8Array;
  labels?: Int32Array;
  record?: DataRecord;
}

const SHAREGPT_KEYS: Record<string, string> = { from: "role", value: "content" };

export function sftEncoder(settings: TrlSettings, context: StartContext, shape: Shape): RowEncoder {
  const { tokenizer } = context;
  const { textField, assistantOnly, completionOnly } = settings;
  const whole = ({ ids }: Piece): Uint8Array => new Uint8Array(ids.length).fill(1);

  function ofChat(chat: Chat, options: EncodeOptions): Labelled {
    const { text, generated } = context.chatTemplate().render(chat);
    const piece = textPiece(tokenizer, text, { spans: options.spans || assistantOnly });
    if (!assistantOnly) return { piece, mask: whole(piece) };
    if (!piece.spans) refuse("Tokenloom cannot align this tokenizer's tokens with the template's marks.");
    const mask = new Uint8Array(piece.ids.length);
    for (const { start, end } of tokensOf(generated, piece.spans)) mask.fill(1, start, end);
    if (!mask.includes(1))
      crash("The template marks no token of it as the assistant's.", 'Give it a turn with the role "assistant".');
    return { piece, mask };
  }

  function ofCompletion(row: JsonObject, own: DataRecord | undefined, options: EncodeOptions): Labelled {
    let labelled: Labelled;
    let promptIds: Uint32Array;
    if (isConversational(row)) {
      const prompt = { ...chatExtras(row, shape), messages: turnsAt(row, "prompt") };
      const messages = [...prompt.messages, ...turnsAt(row, "completion")];
      const chat = { ...prompt, messages, numPromptMessages: prompt.messages.length };
      promptIds = chatPiece(context, prompt, { generationPrompt: true }).ids;
      labelled = { ...ofChat(chat, options), record: chatRecord(own, chat) };
    } else {
      const [prompt, completion] = [textAt(row, "prompt"), textAt(row, "completion")];
      // The eos token goes to the text column if there is one that lacks it, though that column is then not read.
      const getsEos =
        !hasColumn(row, textField, shape) || withEos(textAt(row, textField), tokenizer) === row[textField];
      const piece = framedPiece(tokenizer, prompt + (getsEos ? withEos(completion, tokenizer) : completion), options);
      promptIds = framedPiece(tokenizer, prompt, {}).ids;
      labelled = { piece, mask: whole(piece), record: { kind: "completion", prompt, completion } };
    }
    if (completionOnly ?? true) labelled.mask.fill(0, 0, numShared(promptIds, labelled.piece.ids));
    return labelled;
  }

  function ofTokens(row: JsonObject): Labelled {
    const inputIds = numbersAt(row, "input_ids");
    const piece = { text: tokenizer.decode(inputIds), ids: Uint32Array.from(inputIds) };
    const usesCompletion = completionOnly ?? (hasColumn(row, "prompt", shape) && hasColumn(row, "completion", shape));
    const masks = [...(usesCompletion ? ["completion_mask"] : []), "assistant_masks"]
      .filter((key) => hasColumn(row, key, shape))
      .map((key) => numbersAt(row, key));
    const labels = hasColumn(row, "labels", shape)
      ? numbersAt(row, "labels")
      : inputIds.map((id, index) => (masks.every((bits) => bits[index]) ? id : IGNORED_LABEL));
    if (labels.length !== inputIds.length)
      crash("There are not as many labels as ids.", "Give each id a label.", "labels");
    const isShifted = labels.some((label, index) => label !== IGNORED_LABEL && label !== inputIds[index]);
    return {
      piece,
      mask: Uint8Array.from(labels, (label) => Number(label !== IGNORED_LABEL)),
      labels: isShifted ? Int32Array.from(labels) : undefined,
      record: { kind: "tokenized", inputIds, labels },
    };
  }

  function labelled(given: JsonObject, own: DataRecord | undefined, options: EncodeOptions): Labelled {
    refuseMedia(given, shape);
    if (assistantOnly && !isConversational(given)) {
      const fix = "Write the rows as messages with role and content, or turn assistant_only_loss off.";
      crash("assistant_only_loss needs conversations, and the row is none.", fix);
    }
    if (hasColumn(given, "input_ids", shape)) return ofTokens(given);
    const row = fromShareGpt(given);
    if (hasColumn(row, "prompt", shape)) return ofCompletion(row, own, options);
    if (isConversational(row)) {
      const chat = { ...chatExtras(row, shape), messages: turnsAt(row, "messages") };
      return { ...ofChat(chat, options), record: chatRecord(own, chat) };
    }
    if (!hasColumn(row, textField, shape)) {
      crash(
        `It reads "messages", "prompt" with "completion", or "${textField}", and the row has: ${keysOf(row).slice(0, 12).join(", ")}.`,
        "Convert the rows to messages, or name the column of the text as dataset_text_field.",
      );
    }
    const text = textAt(row, textField);
    const piece = framedPiece(tokenizer, withEos(text, tokenizer), options);
    return { piece, mask: whole(piece), record: { kind: "text", text } };
  }

  return ({ value, record }, options) => afterCut(labelled(value, record, options), settings);
}

function afterCut({ piece, mask, labels, record }: Labelled, settings: TrlSettings): TrainerOutcome {
  const { packing, maxLength, paddingFree } = settings;
  const { length } = piece.ids;
  const kept = packing ? packed(length, packing, maxLength) : keptOf(length, settings);
  const hasLabel = kept.some(({ start, end }) => mask.subarray(start, end).includes(1));
  const isDropped = packing ? length === 0 : maxLength !== undefined && !hasLabel;
  const reason =
    length === 0
      ? dropped("The template writes nothing for this row.", 'Use the roles "user" and "assistant": TRL renames none.')
      : mask.includes(1)
        ? dropped(`No trained token is left after the cut at ${formatNumber(maxLength ?? 0)}.`, "Raise max_length.")
        : dropped("The row has no trained token.", "Give it an answer.");
  // In a flattened batch, a sequence's first token must not be predicted from the sequence before it.
  if (packing ? packing !== "wrapped" : paddingFree) {
    for (const { start } of kept) {
      mask.fill(0, start, start + 1);
      labels?.fill(IGNORED_LABEL, start, start + 1);
    }
  }
  const side = { ...sequenceOf(piece, mask, kept), labels, isSplit: kept.length > 1 };
  return { sides: [side], record, dropped: isDropped ? reason : undefined };
}

function packed(length: number, packing: TrlSettings["packing"], size = Infinity): TokenRange[] {
  if (packing !== "bfd_split") return keepFirst(length, packing === "bfd" ? size : Infinity);
  const starts = Array.from({ length: Math.ceil(length / size) }, (_, index) => index * size);
  return starts.map((start) => ({ start, end: Math.min(start + size, length) }));
}

/** TRL renames the keys of ShareGPT's turns, and leaves their roles as they are. */
function fromShareGpt(row: JsonObject): JsonObject {
  const turns = field(row, "conversations");
  if (!Array.isArray(turns) || !isObject(turns[0]) || !("from" in turns[0] && "value" in turns[0])) return row;
  const renamed = (turn: Json): Json =>
    isObject(turn)
      ? objectOf(
          entriesOf(turn).map(([key, value]) => [Object.hasOwn(SHAREGPT_KEYS, key) ? SHAREGPT_KEYS[key] : key, value]),
        )
      : turn;
  return { ...row, messages: turns.map(renamed) };
}

function numbersAt(row: JsonObject, key: string): number[] {
  const value = field(row, key);
  if (Array.isArray(value) && value.every((item) => typeof item === "number")) return value;
  return crash(`"${key}" is no list of whole numbers.`, "Make it one, or drop the row.", key);
}
