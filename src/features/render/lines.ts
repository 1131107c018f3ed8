// The lines that `render` prints for rows.

import type { LengthOptions } from "../../contracts/options";
import type { RenderedLine } from "../../contracts/render";
import { cutIntoSequences, trainedRanges } from "../../core/encode/cut";
import type { Encoded, Encoder } from "../../core/encode/encoder";
import { jsonList } from "../../io/number-lists";
import type { ChunkRows } from "../../pass/chunk-rows";
import { sideName } from "../../pass/row";

export type RenderOptions = LengthOptions & { generationPrompt: boolean };

/** `rest` is the line's JSON after its row number, which counts from the chunk's start. */
type Line = { row: number; rest: string };

/** The trained stretches of the text, in code points, so that Python can slice with them. */
function trainedSpans({ text, mask, spans }: Encoded): [number, number][] | null {
  if (!mask || !spans) return null;
  let units = 0;
  let points = 0;
  const advanceTo = (offset: number): number => {
    for (; units < offset; points++) units += (text.codePointAt(units) ?? 0) > 0xffff ? 2 : 1;
    return points;
  };
  return trainedRanges(mask).map(({ start, end }) => [advanceTo(spans.starts[start]), advanceTo(spans.ends[end - 1])]);
}

function restOf(encoded: Encoded, side: RenderedLine["side"]): string {
  const fields: Record<Exclude<keyof RenderedLine, "row" | "dataset">, string | undefined> = {
    side: JSON.stringify(side),
    text: JSON.stringify(encoded.text),
    input_ids: jsonList(encoded.ids),
    assistant_mask: encoded.mask ? jsonList(encoded.mask) : "null",
    labels: encoded.labels && `[${encoded.labels.join()}]`,
    mask_source: JSON.stringify(encoded.maskSource),
    trained_spans: JSON.stringify(trainedSpans(encoded)),
  };
  const pairs = Object.entries(fields).flatMap(([key, json]) => (json === undefined ? [] : `"${key}":${json}`));
  return `${pairs.join()}}`;
}

export function renderRows(rows: ChunkRows, encoder: Encoder, options: RenderOptions): Line[] {
  const lines: Line[] = [];
  for (const row of rows.encoded(encoder, { generationPrompt: options.generationPrompt, spans: true })) {
    const kept = row.sides.map((side) => cutIntoSequences(side, options));
    if (kept.some((sequences) => sequences.length === 0)) rows.drop();
    else
      for (const [index, sequences] of kept.entries())
        for (const sequence of sequences) lines.push({ row: row.at.row, rest: restOf(sequence, sideName(index, row)) });
  }
  return lines;
}
