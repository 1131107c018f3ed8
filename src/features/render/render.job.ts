import { InputError } from "../../contracts/errors";
import type { renderJob } from "../../contracts/render";
import { formatCount, formatNumber } from "../../contracts/wording";
import { createEncoder, type EncoderSpec } from "../../core/encode/create";
import { loadModel } from "../../model/load";
import { noteIfBuiltIn } from "../../model/load-tokenizer";
import type { ChunkRows } from "../../pass/chunk-rows";
import { definePass, runPass, runPassHere } from "../../pass/pass";
import { openSource } from "../../pass/source";
import type { JobHandler } from "../../worker/context";
import { type RenderOptions, renderRows } from "./lines";

async function start({
  model,
  options,
}: {
  model: EncoderSpec;
  options: RenderOptions;
}): Promise<{ chunk(rows: ChunkRows): ReturnType<typeof renderRows> }> {
  const encoder = await createEncoder(model);
  return { chunk: (rows) => renderRows(rows, encoder, options) };
}

const renderPass = definePass({ job: "render", phase: "Rendering", start });

export const run: JobHandler<typeof renderJob> = async (options, context) => {
  const { row: only } = options;
  const source = await openSource(options, context);
  const model = await loadModel(options, context);
  noteIfBuiltIn(model.tokenizer, context);
  const setup = { model, options };
  const rows =
    only === undefined
      ? runPass(renderPass, { sources: [source], setup }, options, context)
      : runPassHere(
          (await start(setup)).chunk,
          { source, start: only - 1, end: only },
          { ...options, strict: true, mayBeEmpty: true },
          context,
        );
  for await (const { result, origin } of rows)
    await context.emit(result.map(({ row, rest }) => `{"row":${row + origin.rowsBefore},${rest}\n`).join(""));
  if (only !== undefined && only > rows.numSeen) {
    const { numRows = rows.numSeen, files } = source.dataset;
    const message = `There is no row ${formatNumber(only)}: the data has ${formatCount(numRows, "row")}.`;
    throw new InputError({ code: "no-such-row", message, at: { file: files[0]?.name ?? "" } });
  }
  rows.warn(context);
  const { numUsed, numSkipped, numDropped, problems } = rows;
  const message = `Dropped ${formatCount(numDropped, "row")} past the maximum length.`;
  if (numDropped > 0) context.warn({ code: "rows-dropped", severity: "info", message, at: { file: "" } });
  return {
    tokenizer: model.tokenizer.info,
    num_instances: numUsed,
    num_skipped: numSkipped,
    num_dropped: numDropped,
    problems,
  };
};
