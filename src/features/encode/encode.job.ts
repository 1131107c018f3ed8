import type { encodeJob } from "../../contracts/encode";
import { InputError } from "../../contracts/errors";
import type { Dataset } from "../../core/datasets/dataset";
import { columnAt, nestedColumn, valueAt } from "../../core/records/column";
import type { Shape } from "../../core/records/shape";
import { isObject, keysOf } from "../../json/value";
import { resolveTokenizer } from "../../model/tokenizer-source";
import { openInput } from "../../pass/input";
import { note, SkippedRows } from "../../pass/skipped";
import type { JobHandler } from "../../worker/context";
import { mapChunks } from "../../worker/pool";
import type { EncodedRows, EncodeSetup } from "./encode.task";

export const run: JobHandler<typeof encodeJob> = async (options, context) => {
  const { addSpecialTokens, maxProblems, workers } = options;
  const dataset = await openInput(options, context);
  const shape = await shapeWithField(dataset, options.field, options.data);
  const spec = await resolveTokenizer(options.tokenizer, context);
  for (const warning of spec.warnings) context.warn(warning);
  if (spec.info.built_in)
    context.warn(note("built-in-tokenizer", `No --tokenizer was given, so these are ids of ${spec.info.name}.`));

  const skipped = new SkippedRows(options);
  const setup = { spec, shape, addSpecialTokens, maxProblems };
  const outcomes = mapChunks<EncodeSetup, EncodedRows>(
    { task: "encode", setup, dataset, phase: "Encoding", workers },
    context,
  );
  let numEncoded = 0;
  let numSkipped = 0;
  for await (const outcome of outcomes) {
    skipped.absorb(outcome.result.tally, outcome.origin);
    numEncoded += outcome.result.numEncoded;
    numSkipped += outcome.numRows - outcome.result.numEncoded;
    await context.emit(outcome.result.lines);
  }
  skipped.requireUsable(numEncoded);
  skipped.warnOf(numSkipped, context);
  return { tokenizer: spec.info, num_instances: numEncoded, num_skipped: numSkipped, problems: skipped.problems };
};

/** A key may hold a dot, so the field is tried as a key before it is read as a path. */
async function shapeWithField(dataset: Dataset, field: string, file: string): Promise<Shape> {
  const rows = (await dataset.sample()).map(({ value }) => value).filter(isObject);
  const columns = [columnAt(field), nestedColumn(field)];
  const text =
    rows.length === 0 ? columns[0] : columns.find((column) => rows.some((row) => valueAt(row, column) !== undefined));
  if (text) return { name: "text", columns: { text }, turnKeys: {} };
  throw new InputError({
    code: "missing-column",
    message: `The first rows have no field "${field}". Their columns are: ${[...new Set(rows.flatMap(keysOf))].slice(0, 20).join(", ")}.`,
    fix: "Name the text's column with --field, or use render for conversations.",
    at: { file },
  });
}
