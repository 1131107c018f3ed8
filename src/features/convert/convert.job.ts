import { rm, writeFile } from "node:fs/promises";
import type { convertJob } from "../../contracts/datasets";
import { InputError } from "../../contracts/errors";
import type { JobOptions } from "../../contracts/job";
import { SHAPE_LABELS } from "../../contracts/shapes";
import type { Dataset } from "../../core/datasets/dataset";
import { joinSeen, jsonPathsOf, NOTHING_SEEN, schemaOf } from "../../core/datasets/infer-schema";
import { openDataset } from "../../core/datasets/open";
import type { Field } from "../../core/datasets/schema";
import { TableWriter } from "../../core/datasets/write";
import type { Shape } from "../../core/records/shape";
import { fileSource } from "../../io/local";
import { openInput } from "../../pass/input";
import { runPass } from "../../pass/pass";
import { shapeOf } from "../../pass/source";
import type { JobContext, JobHandler } from "../../worker/context";
import { mapChunks } from "../../worker/pool";
import { type ConvertSetup, convertPass, parquetTask } from "./convert-rows";

type Options = JobOptions<typeof convertJob>;

export const run: JobHandler<typeof convertJob> = async (options, context) => {
  const { out, parseToolArguments, foldSystem } = options;
  const target = targetOf(options);
  const dataset = await openInput(options, context);
  const shape = await shapeToConvert(dataset, options);
  const [staged] = await context.declareOutputs([out], options);
  // Parquet needs its schema first and a pipe gives its rows once, so the rows wait as JSONL in the staging folder.
  const jsonlPath = target === "parquet" ? `${staged}.rows` : staged;
  const setup = { target, parseToolArguments, foldSystem };
  const rows = runPass(convertPass, { sources: [{ dataset, reading: shape }], setup }, options, context);
  let seen = NOTHING_SEEN;

  async function* converted(): AsyncIterable<Uint8Array> {
    for await (const { result } of rows) {
      seen = joinSeen(seen, result.seen);
      yield result.jsonl;
    }
  }
  await writeFile(jsonlPath, converted());
  if (target === "parquet") {
    await writeParquet(jsonlPath, staged, schemaOf(seen), options, context);
    await rm(jsonlPath);
  }
  return { path: out, format: target === "parquet" ? "parquet" : "jsonl", shape: shape?.name ?? null, ...rows.report };
};

function targetOf({ out, format }: Options): ConvertSetup["target"] {
  if (format === undefined && /\.(csv|tsv|arrow|zst|parquet\.gz)$/i.test(out)) {
    const fix = "End the name in .jsonl, .jsonl.gz or .parquet.";
    throw new InputError({ code: "bad-option", message: "This format cannot be written.", fix, at: { file: out } });
  }
  if (format === "parquet" || (format === undefined && /\.parquet$/i.test(out))) return "parquet";
  return /\.gz$/i.test(out) ? "gzip" : "jsonl";
}

async function shapeToConvert(dataset: Dataset, options: Options): Promise<Shape | undefined> {
  if (options.to === "same") {
    if (!options.parseToolArguments && !options.foldSystem) return undefined;
    const message = "--parse-tool-arguments and --fold-system change rows, and --to same keeps them as they are.";
    throw new InputError({ code: "bad-option", message, fix: "Use --to messages." });
  }
  const shape = await shapeOf(dataset, options);
  if (shape.name !== "text" && shape.name !== "tokenized") return shape;
  throw new InputError({
    code: "wrong-shape",
    message: `Rows of the shape "${SHAPE_LABELS[shape.name]}" have no turns, so they cannot be written as messages.`,
    fix: "Use --to same to change only the format.",
    at: { file: options.data },
  });
}

async function writeParquet(
  from: string,
  path: string,
  schema: Field[],
  options: Options,
  context: JobContext,
): Promise<void> {
  if (schema.length === 0) {
    throw new InputError({ code: "no-usable-row", message: "The rows have no fields.", at: { file: options.data } });
  }
  const jsonPaths = jsonPathsOf({ struct: schema });
  if (jsonPaths.length > 0) {
    context.warn({
      code: "stored-as-json",
      severity: "warning",
      message: `No one type holds these exactly, so they are stored as JSON: ${jsonPaths.slice(0, 5).join(", ")}${jsonPaths.length > 5 ? ", …" : ""}.`,
      fix: "datasets 5 decodes such columns, and 3.6 refuses them: for that version, write JSONL.",
      at: { file: options.out },
    });
  }
  const dataset = await openDataset([await fileSource(from)], { isJsonl: true });
  const work = { task: parquetTask, setup: schema, dataset, workers: options.workers };
  const writer = await TableWriter.open(path, "parquet", schema);
  try {
    for await (const { result } of mapChunks(work, context)) await writer.append(result);
    await writer.close();
  } finally {
    await writer.abandon();
  }
}
