import { InputError, refuseOption } from "../../contracts/errors";
import type { renderJob } from "../../contracts/render";
import { describeTrainer, trainerLabel } from "../../contracts/trainer-names";
import { formatCount, formatNumber } from "../../contracts/wording";
import { createEncoder, type EncoderSpec } from "../../core/encode/create";
import { noteIfBuiltIn } from "../../model/load-tokenizer";
import type { ChunkRows } from "../../pass/chunk-rows";
import { definePass, runPass, runPassHere } from "../../pass/pass";
import { openTraining } from "../../pass/training";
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
  const { model, sources, data } = await openTraining(options, context);
  const [source] = sources;
  const trainer = model.trainer?.info;
  if (trainer && options.generationPrompt)
    refuseOption("A trainer's rows have no generation prompt.", "Ask for one or the other.");
  noteIfBuiltIn(model.tokenizer, context);
  const setup = { model, options };
  const rows =
    only === undefined
      ? runPass(renderPass, { sources, setup }, { ...options, data }, context)
      : runPassHere(
          (await start(setup)).chunk,
          { source, start: only - 1, end: only },
          { ...options, data, strict: true, mayBeEmpty: true },
          context,
        );
  for await (const { result, origin, source: index } of rows) {
    const named = sources.length > 1 ? `"dataset":${JSON.stringify(sources[index].name)},` : "";
    await context.emit(result.map(({ row, rest }) => `{"row":${row + origin.rowsBefore},${named}${rest}\n`).join(""));
  }
  if (only !== undefined && only > rows.numSeen) {
    const { numRows = rows.numSeen, files } = source.dataset;
    const message = `There is no row ${formatNumber(only)}: the data has ${formatCount(numRows, "row")}.`;
    throw new InputError({ code: "no-such-row", message, at: { file: files[0]?.name ?? "" } });
  }
  rows.warn(context);
  const { numUsed, numSkipped, numDropped, problems } = rows;
  const dropped = formatCount(numDropped, "row");
  const message = trainer
    ? `${trainerLabel(trainer)} drops ${dropped}.`
    : `Dropped ${dropped} past the maximum length.`;
  if (numDropped > 0) context.warn({ code: "rows-dropped", severity: "info", message, at: { file: "" } });
  if (trainer) {
    const message = `The ids and labels follow ${describeTrainer(trainer)}.`;
    context.warn({ code: "trainer", severity: "info", message, at: { file: "" } });
  }
  return {
    tokenizer: model.tokenizer.info,
    trainer,
    num_instances: numUsed,
    num_skipped: numSkipped,
    num_dropped: numDropped,
    problems,
  };
};
