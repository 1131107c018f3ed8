// The lines that `render` prints for rows.
import type { LengthOptions } from "../../contracts/options";
import { ProblemLog, type ProblemTally } from "../../contracts/problem-log";
import type { RenderedLine } from "../../contracts/render";
import type { Row } from "../../core/datasets/dataset";
import { cut, trainedRanges } from "../../core/encode/cut";
import type { Encoded, Encoder } from "../../core/encode/encoder";
import type { EncoderSpec } from "../../core/encode/spec";
import { toRecord } from "../../core/records/read";
import { examplesOf } from "../../core/records/record";
import type { Shape } from "../../core/records/shape";

export interface RenderSetup {
  model: EncoderSpec;
  shape: Shape;
  options: LengthOptions & { generationPrompt: boolean; maxProblems: number };
}

export interface RenderedRows {
  /** `rest` is the line's JSON after its row number, which counts from the chunk's start. */
  lines: { row: number; rest: string }[];
  numRendered: number;
  numDropped: number;
  tally: ProblemTally;
}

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

function lineOf(encoded: Encoded, side: RenderedLine["side"]): Omit<RenderedLine, "row"> {
  return {
    side,
    text: encoded.text,
    input_ids: Array.from(encoded.ids),
    assistant_mask: encoded.mask ? Array.from(encoded.mask) : null,
    mask_source: encoded.maskSource,
    trained_spans: trainedSpans(encoded),
  };
}

export function renderRows(rows: Iterable<Row>, encoder: Encoder, { shape, options }: RenderSetup): RenderedRows {
  const log = new ProblemLog(options.maxProblems);
  const rendered: RenderedRows = { lines: [], numRendered: 0, numDropped: 0, tally: log };
  for (const row of rows) {
    const outcome = row.problem ? { problem: row.problem, path: undefined } : toRecord(row.value, shape);
    if ("problem" in outcome) {
      log.add({ ...outcome.problem, at: outcome.path ? { ...row.at, path: outcome.path } : row.at });
      continue;
    }
    const sides = examplesOf(outcome.record).map((example) =>
      encoder.encode(example, { generationPrompt: options.generationPrompt, spans: true }),
    );
    const failure = sides.find((side) => "problem" in side);
    if (failure) {
      log.add({ ...failure.problem, at: row.at });
      continue;
    }
    const whole = sides as Encoded[];
    const kept = whole.flatMap((side) => cut(side, options) ?? []);
    if (kept.length < sides.length) {
      rendered.numDropped++;
      continue;
    }
    const mends = new Set([...outcome.mends, ...whole.flatMap((side) => side.mends)]);
    if (mends.size > 0)
      log.add({
        code: "row-mended",
        severity: "warning",
        message: [...mends].join(" "),
        at: row.at,
      });
    rendered.numRendered++;
    for (const [index, side] of kept.entries()) {
      const line = lineOf(side, kept.length === 1 ? undefined : index === 0 ? "chosen" : "rejected");
      rendered.lines.push({ row: row.at.row, rest: JSON.stringify(line).slice(1) });
    }
  }
  return rendered;
}
