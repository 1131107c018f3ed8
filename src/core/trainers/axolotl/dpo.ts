// axolotl drops or cuts a pair as three strings. The TRL that it pins then tokenizes them, and cuts again.
import type { RowNote, TokenRange } from "../../encode/encoder";
import { firstDifference } from "../../encode/traits";
import type { DataRecord } from "../../records/record";
import type { Tokenizer } from "../../tokenizer/tokenizer";
import { crash, dropped } from "../failure";
import type { RowEncoder } from "../profile";
import { framedPiece, joinPieces, keepFirst, type Piece, sequenceOf, slicePiece } from "../sequence";
import { firstTokens, tooLong } from "./length";
import type { PairReader, PairTexts } from "./pair-texts";
import type { Settings } from "./settings";

export function dpoEncoder(settings: Settings, textsOf: PairReader, tokenizer: Tokenizer): RowEncoder {
  const { sequenceLength } = settings;
  const eos = tokenizer.config.specialTokens.eos_token ?? "";
  const numFrameTokens = tokenizer.frames.single.filter((part) => "id" in part).length;

  return ({ value, record }, options) => {
    const notes: RowNote[] = [];
    const texts = textsOf(value, notes);
    for (const [part, text] of Object.entries(texts)) {
      if (text) continue;
      const fix =
        "Fill it in. If it has text, remove the white space around it and any reasoning, as the template does.";
      crash(`Its ${part} comes out empty.`, fix);
    }
    const prompt = framedPiece(tokenizer, texts.prompt, options);
    const start = prompt.ids.length;
    const room = sequenceLength - (start - numFrameTokens);

    // The answer is whatever follows as many tokens as the prompt has alone, even if the two have merged.
    const withPrompt = (answer: string): Piece => {
      const whole = framedPiece(tokenizer, texts.prompt + (answer.endsWith(eos) ? answer : answer + eos), options);
      if (firstDifference(prompt.ids, whole.ids) < 0) return whole;
      return joinPieces([prompt, slicePiece(tokenizer, whole, start)]);
    };
    let fits = true;
    const sides = [texts.chosen, texts.rejected].map((answer) => {
      let piece = withPrompt(answer);
      let kept = keepFirst(piece.ids.length);
      if (tokenizer.count(answer) > room) {
        const cuts = settings.onLongRow === "truncate" && room > 0;
        const cut = cuts ? tokenizer.decode(tokenizer.encode(answer).subarray(0, room)) : undefined;
        if (cut !== undefined && tokenizer.count(cut) <= room) [piece, kept] = asCut(tokenizer, piece, withPrompt(cut));
        else fits = false;
      }
      return sequenceOf(piece, [{ start, end: piece.ids.length }], firstTokens(kept, sequenceLength));
    });
    if (isThinkUnclosed(texts)) notes.push(THINK_UNCLOSED);
    const why = start >= sequenceLength ? NO_ROOM : undefined;
    return {
      sides,
      dropped: fits || (why && settings.onLongRow !== "raise") ? why : tooLong(settings),
      notes,
      record: record?.kind === "preference" ? undefined : recordOf(texts),
    };
  };
}

/** The whole sequence, and the ranges of it that give `cut`. Tokens that only `cut` has are put at its end. */
function asCut(tokenizer: Tokenizer, whole: Piece, cut: Piece): [Piece, TokenRange[]] {
  const numShared = firstDifference(cut.ids, whole.ids);
  if (numShared < 0) return [whole, keepFirst(cut.ids.length)];
  const numLeft = cut.ids.length - numShared;
  const endsAlike = firstDifference(cut.ids.subarray(numShared), whole.ids.subarray(-numLeft)) < 0;
  const piece =
    endsAlike && cut.ids.length <= whole.ids.length
      ? whole
      : joinPieces([whole, slicePiece(tokenizer, cut, numShared)]);
  return [piece, [...keepFirst(numShared), { start: piece.ids.length - numLeft, end: piece.ids.length }]];
}

function recordOf({ prompt, chosen, rejected }: PairTexts): DataRecord {
  return {
    kind: "preference",
    chosen: { kind: "completion", prompt, completion: chosen },
    rejected: { kind: "completion", prompt, completion: rejected },
  };
}

const NO_ROOM = dropped("axolotl drops a pair whose prompt fills sequence_len.", "Raise sequence_len.");

const THINK_UNCLOSED: RowNote = {
  code: "trainer-think-unclosed",
  severity: "warning",
  message: "axolotl's DPO opens <think> at the end of the prompt, and the answer never closes it.",
  fix: "Use a template whose generation prompt opens no think block, or write the formats as the dataset's type.",
};

function isThinkUnclosed({ prompt, chosen, rejected }: PairTexts): boolean {
  return prompt.trimEnd().endsWith("<think>") && [chosen, rejected].some((text) => !text.includes("</think>"));
}
