// The rules of TRL's DPOTrainer.
import { isDeepStrictEqual } from "node:util";
import { formatNumber } from "../../../contracts/wording";
import type { Json, JsonObject } from "../../../json/value";
import type { EncodeOptions } from "../../encode/encoder";
import type { DataRecord, Preference } from "../../records/record";
import type { Shape } from "../../records/shape";
import { chatPiece, chatRecord, hasColumn, isTurns, refuseMedia, textAt, turnsAt } from "../chat-rows";
import { crash, dropped } from "../failure";
import type { RowEncoder, StartContext } from "../profile";
import { framedPiece, numShared, type Piece, sequenceOf } from "../sequence";
import { chatExtras, isConversational, keptOf, withEos } from "./rows";
import type { TrlSettings } from "./settings";

const SIDES = ["chosen", "rejected"] as const;

interface Pair {
  prompt: Piece;
  pieces: Piece[];
  record: Preference;
}

export function dpoEncoder(settings: TrlSettings, context: StartContext, shape: Shape): RowEncoder {
  const { tokenizer } = context;

  function ofChats(row: JsonObject, own: DataRecord | undefined, options: EncodeOptions): Pair {
    const prompt = { ...chatExtras(row, shape), messages: turnsAt(row, "prompt") };
    const numPromptMessages = prompt.messages.length;
    const chats = SIDES.map((side) => ({
      ...prompt,
      numPromptMessages,
      messages: [...prompt.messages, ...turnsAt(row, side)],
    }));
    const [chosen, rejected] = SIDES.map((side, index) =>
      chatRecord(own?.kind === "preference" ? own[side] : undefined, chats[index]),
    );
    return {
      prompt: chatPiece(context, prompt, { generationPrompt: true }),
      pieces: chats.map((chat) => chatPiece(context, chat, options)),
      record: { kind: "preference", chosen, rejected },
    };
  }

  function ofTexts(row: JsonObject, options: EncodeOptions): Pair {
    const prompt = textAt(row, "prompt");
    const [chosen, rejected] = SIDES.map(
      (side) => ({ kind: "completion", prompt, completion: textAt(row, side) }) as const,
    );
    return {
      prompt: framedPiece(tokenizer, prompt, {}),
      pieces: [chosen, rejected].map((side) =>
        framedPiece(tokenizer, prompt + withEos(side.completion, tokenizer), options),
      ),
      record: { kind: "preference", chosen, rejected },
    };
  }

  return ({ value, record: own }, options) => {
    refuseMedia(value, shape);
    const row = hasColumn(value, "prompt", shape) ? value : withSharedPrompt(value);
    const { prompt, pieces, record } = isConversational(row) ? ofChats(row, own, options) : ofTexts(row, options);
    const start = Math.min(...pieces.map(({ ids }) => numShared(prompt.ids, ids)));
    const sides = pieces.map((piece) => {
      const end = piece.ids.length;
      return sequenceOf(piece, [{ start, end }], keptOf(end, settings));
    });
    const { maxLength = Infinity, keepsEnd } = settings;
    if (keepsEnd || start < maxLength) return { sides, record };
    const cause = `The prompt has ${formatNumber(start)} tokens, which fill the maximum length.`;
    return { sides, record, dropped: dropped(cause, "Raise max_length, or shorten the prompt.") };
  };
}

/** The prompt is what both sides start with, by turns or by characters. */
function withSharedPrompt(row: JsonObject): JsonObject {
  const isChat = isTurns(row.chosen);
  const [chosen, rejected] = SIDES.map((side): Json[] => (isChat ? turnsAt(row, side) : Array.from(textAt(row, side))));
  const length = Math.min(chosen.length, rejected.length);
  if (length === 0) crash("One side of the pair is empty.", "Fill it in, or drop the row.");
  const differs = chosen.findIndex((item, index) => index < length && !isDeepStrictEqual(item, rejected[index]));
  // A space before the first difference goes with the answers. As in Python, the place -1 is the last.
  const at = differs < 0 ? length - 1 : chosen.at(differs - 1) === " " ? differs - 1 : differs;
  if (isChat && at === 0)
    crash(
      'The two sides share no first turn, and there is no "prompt".',
      "Start both with the prompt, or give it a column.",
    );
  const part = (items: Json[]): Json => (isChat ? items : items.join(""));
  return {
    ...row,
    prompt: part(chosen.slice(0, at)),
    chosen: part(chosen.slice(at)),
    rejected: part(rejected.slice(at)),
  };
}
