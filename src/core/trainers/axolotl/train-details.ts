// Ranges of a turn's text that say whether they are trained.
import { isObject, type Json, numberOf } from "../../../json/value";
import type { Tokenizer } from "../../tokenizer/tokenizer";
import { crash, refuse } from "../failure";
import { isTrue } from "./python-row";

/** Marks tokens of `text`, tokenized alone, as if they stood at `first`. Offsets count code points and include the end. */
export function trainDetails(mask: Uint8Array, first: number, text: string, details: Json, tokenizer: Tokenizer): void {
  const fix = "Give it text, and a list of begin_offset, end_offset and train.";
  const spans = tokenizer.encodeWithSpans(text).spans ?? refuse("This tokenizer does not say where its tokens stand.");
  if (spans.starts.length === 0 || !Array.isArray(details)) crash("A turn's ranges to train cannot be read.", fix);
  const pointAt = new Uint32Array(text.length + 1);
  let [offset, numPoints] = [0, 0];
  for (const character of text) {
    pointAt[offset] = numPoints++;
    offset += character.length;
  }
  pointAt[offset] = numPoints;
  const starts = Array.from(spans.starts, (start) => pointAt[start]);
  const ends = starts.map((_, index) => (starts[index + 1] ?? numPoints) - 1);

  for (const detail of details) {
    const [begin, end] = isObject(detail) ? [numberOf(detail.begin_offset), numberOf(detail.end_offset)] : [];
    if (!isObject(detail) || begin === undefined || end === undefined)
      crash("A turn's range to train has no offsets.", fix);
    if (!isTrue(detail.train)) continue;
    // A range grows over a token that it shares more than one character with.
    let from = starts.findLastIndex((start) => start < begin) + 1;
    if (from > 0 && ends[from - 1] > begin) from--;
    let to = ends.findLastIndex((last) => last <= end);
    if (starts[to + 1] < end) to++;
    for (let index = 0; from <= to && index < starts.length; index++)
      if (starts[index] >= starts[from] && ends[index] <= ends[to]) mask[first + index] = 1;
  }
}
