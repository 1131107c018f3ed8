// axolotl drops or cuts a pair as three strings. The TRL that it pins then tokenizes them, and cuts again.
import type { Encoded, RowNote } from "../../encode/encoder";
import type { DataRecord } from "../../records/record";
import type { Tokenizer } from "../../tokenizer/tokenizer";
import { crash, dropped } from "../failure";
import type { RowEncoder } from "../profile";
import { framedPiece, joinPieces, keepFirst, sequenceOf, slicePiece } from "../sequence";
import { tooLong } from "./length";
import type { PairReader, PairTexts } from "./pair-texts";
import type { Settings } from "./settings";

const SIDES = ["chosen", "rejected"] as const;

export function dpoEncoder(settings: Settings, textsOf: PairReader, tokenizer: Tokenizer): RowEncoder {
  const { sequenceLength } = settings;
  const eos = tokenizer.config.specialTokens.eos_token ?? "";
  const numFrameTokens = tokenizer.frames.single.filter((part) => "id" in part).length;

  return ({ value, record }, options) => {
    const texts = textsOf(value);
    for (const [part, text] of Object.entries(texts)) {
      if (text) continue;
      const fix = "Fill it in. If it has text, remove the white space around it and any reasoning: the template does.";
      crash(`Its ${part} comes out empty.`, fix);
    }
    const { prompt } = texts;
    const promptPiece = framedPiece(tokenizer, prompt, options);
    const start = promptPiece.ids.length;
    const room = sequenceLength - (start - numFrameTokens);
    const notes = notesOn(texts);
    const answers = SIDES.map((side) => {
      const text = texts[side];
      if (tokenizer.count(text) <= room) return { text, fits: true };
      if (settings.onLongRow !== "truncate" || room <= 0) return { text, fits: false };
      const cut = tokenizer.decode(tokenizer.encode(text).subarray(0, room));
      return { text: cut, fits: tokenizer.count(cut) <= room, isCut: true };
    });
    const why = !answers.every(({ fits }) => fits)
      ? tooLong(settings)
      : start >= sequenceLength
        ? dropped("The pair is dropped, since its prompt fills sequence_len.", "Raise sequence_len.")
        : undefined;
    if (!why && answers.some(({ isCut }) => isCut)) notes.push(CUT);

    const sides = answers.map(({ text }): Encoded => {
      const whole = framedPiece(tokenizer, prompt + (text.endsWith(eos) ? text : text + eos), options);
      // The answer is whatever follows as many tokens as the prompt has alone, even if the two have merged.
      const isPrefix = promptPiece.ids.every((id, index) => id === whole.ids[index]);
      const piece = isPrefix ? whole : joinPieces([promptPiece, slicePiece(tokenizer, whole, start)]);
      return sequenceOf(piece, [{ start, end: piece.ids.length }], keepFirst(piece.ids.length, sequenceLength));
    });
    return { sides, dropped: why, notes, record: record?.kind === "preference" ? undefined : recordOf(texts) };
  };
}

function recordOf({ prompt, chosen, rejected }: PairTexts): DataRecord {
  return {
    kind: "preference",
    chosen: { kind: "completion", prompt, completion: chosen },
    rejected: { kind: "completion", prompt, completion: rejected },
  };
}

const CUT: RowNote = {
  code: "too-long",
  severity: "warning",
  message: "axolotl cuts an answer of this pair to fit sequence_len.",
  fix: "Raise sequence_len, or drop the row.",
};

const THINK_UNCLOSED: RowNote = {
  code: "think-unclosed",
  severity: "warning",
  message: "The prompt opens <think>, and axolotl cuts the </think> off the answer.",
  fix: "Use a template whose generation prompt opens no think block, or write the formats as the dataset's type.",
};

function notesOn({ prompt, chosen, rejected }: PairTexts): RowNote[] {
  const isUnclosed =
    prompt.trimEnd().endsWith("<think>") && [chosen, rejected].some((text) => !text.includes("</think>"));
  return isUnclosed ? [THINK_UNCLOSED] : [];
}
