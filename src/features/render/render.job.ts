import { InputError } from "../../contracts/errors";
import type { renderJob } from "../../contracts/render";
import { formatCount, formatNumber } from "../../contracts/wording";
import type { Dataset, RowBlock } from "../../core/datasets/dataset";
import { readChunk } from "../../core/datasets/read-chunk";
import { createEncoder } from "../../core/encode/create";
import { resolveModel } from "../../model/model";
import { openInput, shapeOf } from "../../pass/input";
import { note, SkippedRows } from "../../pass/skipped";
import type { JobContext, JobHandler } from "../../worker/context";
import { type ChunkOutcome, type LooseOutcome, mapChunks, withOrigins } from "../../worker/pool";
import { type RenderedRows, type RenderSetup, renderRows } from "./lines";

export const run: JobHandler<typeof renderJob> = async (options, context) => {
  const dataset = await openInput(options, context);
  const [shape, model] = [await shapeOf(dataset, options), await resolveModel(options, context)];
  for (const warning of model.warnings) context.warn(warning);
  if (model.tokenizer.info.built_in)
    context.warn(note("built-in-tokenizer", `No --tokenizer was given, so this is ${model.tokenizer.info.name}.`));
  const setup: RenderSetup = { model, shape, options };
  const outcomes =
    options.row === undefined
      ? mapChunks<RenderSetup, RenderedRows>(
          { task: "render", setup, dataset, phase: "Rendering", workers: options.workers },
          context,
        )
      : oneRow(dataset, options.row, setup, context);
  const skipped = new SkippedRows({ ...options, strict: options.strict || options.row !== undefined });
  const totals = { num_instances: 0, num_skipped: 0, num_dropped: 0 };
  for await (const { result, origin, numRows } of outcomes) {
    skipped.absorb(result.tally, origin);
    totals.num_instances += result.numRendered;
    totals.num_dropped += result.numDropped;
    totals.num_skipped += numRows - result.numRendered - result.numDropped;
    await context.emit(result.lines.map(({ row, rest }) => `{"row":${row + origin.rowsBefore},${rest}\n`).join(""));
  }
  skipped.requireUsable(totals.num_instances + totals.num_dropped);
  skipped.warnOf(totals.num_skipped, context);
  if (totals.num_dropped > 0)
    context.warn(note("rows-dropped", `Dropped ${formatCount(totals.num_dropped, "row")} past the maximum length.`));
  return { tokenizer: model.tokenizer.info, ...totals, problems: skipped.problems };
};

async function* blocksAround(dataset: Dataset, row: number): AsyncGenerator<LooseOutcome<RowBlock>> {
  for await (const chunk of dataset.chunks({ rows: { start: row - 1, end: row } })) {
    const block = await readChunk(chunk);
    yield {
      result: block,
      numRows: block.numRows,
      numLines: block.numLines,
      file: chunk.file,
      rowsBefore: chunk.rowsBefore,
    };
  }
}

/** The rows before it are counted, not parsed. */
async function* oneRow(
  dataset: Dataset,
  row: number,
  setup: RenderSetup,
  context: JobContext,
): AsyncGenerator<ChunkOutcome<RenderedRows>> {
  let numRows = 0;
  for await (const { result: block, origin } of withOrigins(blocksAround(dataset, row))) {
    context.signal.throwIfAborted();
    numRows = origin.rowsBefore + block.numRows;
    if (row > numRows) continue;
    const result = renderRows([block.row(row - 1 - origin.rowsBefore)], await createEncoder(setup.model), setup);
    return yield { result, origin, numRows: 1 };
  }
  throw new InputError({
    code: "no-such-row",
    message: `There is no row ${formatNumber(row)}: the data has ${formatCount(dataset.numRows ?? numRows, "row")}.`,
    at: { file: dataset.files[0]?.name ?? "" },
  });
}
