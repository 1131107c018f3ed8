import type { LengthOptions } from "../../contracts/options";
import type { Encoded, EncodedImage, TokenRange } from "./encoder";

/** The tokens `[start, end)` that a trainer keeps of a sequence. A dropped one keeps none. */
export function keptRange(length: number, { maxLength, overflow }: LengthOptions): { start: number; end: number } {
  if (maxLength === undefined || length <= maxLength) return { start: 0, end: length };
  if (overflow === "left") return { start: length - maxLength, end: length };
  return { start: 0, end: overflow === "drop" ? 0 : maxLength };
}

/** The tokens that are kept: by a trainer's own cut, or else by the maximum length. */
export function keptRanges({ ids, kept }: Encoded, options: LengthOptions): TokenRange[] {
  return kept ?? [keptRange(ids.length, options)];
}

/** The images that lie wholly inside a range. */
export function imagesIn({ images = [] }: Pick<Encoded, "images">, { start, end }: TokenRange): EncodedImage[] {
  return images.filter((image) => start <= image.start && image.end <= end);
}

function cutTo(encoded: Encoded, ranges: TokenRange[]): Encoded {
  const { ids, mask, spans, labels } = encoded;
  const length = ranges.reduce((sum, { start, end }) => sum + end - start, 0);
  if (length === ids.length) return encoded;
  const pick = <List extends Uint8Array | Uint32Array | Int32Array>(list: List): List => {
    if (ranges.length === 1) return list.subarray(ranges[0].start, ranges[0].end) as List;
    const picked = list.slice(0, length) as List;
    let offset = 0;
    for (const { start, end } of ranges) {
      picked.set(list.subarray(start, end), offset);
      offset += end - start;
    }
    return picked;
  };
  return {
    ...encoded,
    ids: pick(ids),
    mask: mask && pick(mask),
    labels: labels && pick(labels),
    spans: spans && { starts: pick(spans.starts), ends: pick(spans.ends) },
    trainedTurns: undefined,
    images: undefined,
    kept: [{ start: 0, end: length }],
  };
}

/** What the trainer keeps, or nothing when it drops the row. The mask was made first, so both are cut alike. */
export function cut(encoded: Encoded, options: LengthOptions): Encoded | undefined {
  if (encoded.kept) return cutTo(encoded, encoded.kept);
  const range = keptRange(encoded.ids.length, options);
  return options.overflow === "drop" && range.end < encoded.ids.length ? undefined : cutTo(encoded, [range]);
}

/** As `cut`, for a trainer that may make several sequences of one. */
export function cutIntoSequences(encoded: Encoded, options: LengthOptions): Encoded[] {
  if (encoded.isSplit && encoded.kept) return encoded.kept.map((range) => cutTo(encoded, [range]));
  const kept = cut(encoded, options);
  return kept ? [kept] : [];
}

/** How many tokens are under the loss. */
export function countTrained({ mask, trainedTurns }: Pick<Encoded, "mask" | "trainedTurns">): number | undefined {
  if (!mask) return undefined;
  let count = 0;
  if (trainedTurns) for (const turn of trainedTurns) count += turn.end - turn.start;
  else for (let index = 0; index < mask.length; index++) count += mask[index];
  return count;
}

/** The runs `[start, end)` of tokens under the loss. */
export function trainedRanges(mask: Uint8Array): { start: number; end: number }[] {
  const ranges: { start: number; end: number }[] = [];
  for (let start = mask.indexOf(1); start >= 0; ) {
    const next = mask.indexOf(0, start);
    const end = next < 0 ? mask.length : next;
    ranges.push({ start, end });
    start = mask.indexOf(1, end);
  }
  return ranges;
}
