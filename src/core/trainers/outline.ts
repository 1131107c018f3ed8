// A trainer's outline: what its profile makes of stand-ins for the contents, where that holds for all contents.
import { trainedRanges } from "../encode/cut";
import type { TrainerOutcome } from "../encode/encoder";
import { type MaskedOutline, markersIn, maskedOutline, setsContentsApart } from "../encode/outlines";
import type { Conversation } from "../records/record";
import { textsAround } from "../templates/outline";
import type { Tokenizer } from "../tokenizer/tokenizer";

/**
 * Profiles tokenize in pieces, and count or search ids. That equals one tokenizing of the whole text only where no
 * token can lie across a content's end: so each content must follow a marker or a line that ends in a word, and a
 * marker must follow it.
 */
export function outlineOfOutcome(
  outcome: TrainerOutcome,
  conversation: Conversation,
  needles: string[],
  tokenizer: Tokenizer,
): MaskedOutline | undefined {
  if ("problem" in outcome || outcome.dropped || outcome.notes?.length || outcome.sides.length !== 1) return undefined;
  const [{ text, ids, spans, mask, kept = [], labels, lost, mends, mediaFaults }] = outcome.sides;
  const isKeptWhole = kept.length === 1 && kept[0].end - kept[0].start === ids.length;
  if (!isKeptWhole || !spans || !mask || labels || lost || mends.length > 0 || mediaFaults?.length) return undefined;
  const markers = markersIn(text, tokenizer);
  const { bos_token: bos, eos_token: eos } = tokenizer.config.specialTokens;
  const all = new Set([...needles, ...markers, bos ?? "", eos ?? ""]);
  all.delete("");
  const outline = textsAround(text, conversation, [...all]);
  if (!outline || tokenizer.encode(text).join() !== ids.join()) return undefined;

  const { texts } = outline;
  if (
    !setsContentsApart(
      texts.slice(0, -1),
      texts.slice(1).map((after) => after.trimStart()),
      markers,
    )
  )
    return undefined;
  const stretches = trainedRanges(mask).map(({ start, end }) => ({
    start: spans.starts[start],
    end: spans.ends[end - 1],
  }));
  const isInContent = (offset: number): boolean => {
    const before = text.slice(0, offset);
    return (
      before.lastIndexOf("\ufdd0") > before.lastIndexOf("\ufdd1") ||
      (/\ufdd1\s*$/.test(before) && /\s/.test(text[offset]))
    );
  };
  return stretches.some(({ start, end }) => isInContent(start) || isInContent(end))
    ? undefined
    : maskedOutline(outline, stretches, []);
}
