import { rm, writeFile } from "node:fs/promises";
import type { convertJob } from "../../contracts/datasets";
import { InputError, refuseOption, setOption } from "../../contracts/errors";
import type { JobOptions } from "../../contracts/job";
import { SHAPE_LABELS } from "../../contracts/shapes";
import { formatList } from "../../contracts/wording";
import type { Dataset } from "../../core/datasets/dataset";
import { joinSeen, NOTHING_SEEN, schemaOf, storedAsJsonWarning } from "../../core/datasets/infer-schema";
import { keptMetadata, placesBeyondJson, type TypedColumn } from "../../core/datasets/kept-types";
import { openDataset } from "../../core/datasets/open";
import { TableWriter } from "../../core/datasets/write";
import type { Shape } from "../../core/records/shape";
import { writePieces } from "../../io/file-writer";
import { fileSource } from "../../io/local";
import { filtered } from "../../pass/filter";
import { openInput } from "../../pass/input";
import { runPass } from "../../pass/pass";
import { detectSource, type Source, shapesOf } from "../../pass/source";
import type { JobContext, JobHandler } from "../../worker/context";
import { mapChunks } from "../../worker/pool";
import { type ConvertSetup, convertPass, type ParquetSetup, parquetTask } from "./convert-rows";

type Options = JobOptions<typeof convertJob>;

export const run: JobHandler<typeof convertJob> = async (options, context) => {
  const { out, parseToolArguments, foldSystem, plainContent } = options;
  const target = targetOf(options);
  const dataset = await openInput(options, context);
  const input = await sourceToConvert(dataset, options);
  const shape = input.reading;
  const typed = await dataset.types();
  const isTable = target === "parquet" && typed !== undefined;
  const setup = { target, parseToolArguments, foldSystem, plainContent, isTable };
  // Rows that stay as they are need a look only at the columns whose type cannot be kept.
  const columns = isTable && !shape ? typed.flatMap(({ name, field }) => (field ? [] : name)) : undefined;
  const taken = await filtered([{ ...input, columns }], options.where, {
    model: async () => (await import("../../model/load")).loadModel(options, context),
    shaped: shape ? undefined : () => detectSource(dataset, options),
  });
  const [staged] = await context.declareOutputs([out], options);
  const rows = runPass(convertPass, { ...taken, setup }, options, context);
  let seen = NOTHING_SEEN;
  const changed = new Set<string>();

  async function* converted(): AsyncIterable<Uint8Array> {
    for await (const { result } of rows) {
      seen = joinSeen(seen, result.seen);
      for (const name of result.changed) changed.add(name);
      yield result.jsonl;
    }
  }
  // Parquet needs its schema first and a pipe gives its rows once, so rows of text wait as JSONL in the staging folder.
  const jsonlPath = target === "parquet" ? `${staged}.rows` : staged;
  // Waiting rows are deleted again, so they are not flushed.
  await (target === "parquet" ? writeFile : writePieces)(jsonlPath, converted());
  const kept = isTable ? typed.filter(({ name, field }) => field && !changed.has(name)) : [];
  if (typed) warnOfLostTypes(typed, kept, target, options, context);
  if (target === "parquet") {
    const inferred = new Map(schemaOf(seen).map((field) => [field.name, field]));
    const names = columns ? (typed ?? []).map(({ name }) => name) : [...inferred.keys()];
    const schema = names.flatMap(
      (name) => kept.find((column) => column.name === name)?.field ?? inferred.get(name) ?? [],
    );
    const source = isTable
      ? { ...taken.sources[0], columns: undefined }
      : { dataset: await openDataset([await fileSource(jsonlPath)], { isJsonl: true }), reading: undefined };
    const written = kept.filter(({ name }) => names.includes(name));
    await writeParquet(
      source,
      staged,
      { ...setup, schema, kept: written, filterModel: isTable ? taken.filterModel : undefined },
      options,
      context,
    );
    await rm(jsonlPath);
  }
  return { path: out, format: target === "parquet" ? "parquet" : "jsonl", shape: shape?.name ?? null, ...rows.report };
};

function targetOf({ out, format }: Options): ConvertSetup["target"] {
  if (format === undefined && /\.(csv|tsv|arrow|zst|xz|bz2|zip|xlsx|parquet\.gz)$/i.test(out)) {
    const fix = "End the name in .jsonl, .jsonl.gz or .parquet.";
    throw new InputError({ code: "bad-option", message: "This format cannot be written.", fix, at: { file: out } });
  }
  if (format === "parquet" || (format === undefined && /\.parquet$/i.test(out))) return "parquet";
  return /\.gz$/i.test(out) ? "gzip" : "jsonl";
}

async function sourceToConvert(dataset: Dataset, options: Options): Promise<Source<Shape | undefined>> {
  if (options.to === "same") {
    const changesRows = options.parseToolArguments || options.foldSystem || options.plainContent;
    if (!changesRows) return { dataset, reading: undefined };
    const message = "Rows cannot be changed while their shape is to stay the same.";
    refuseOption(message, "Write them as messages.", setOption("to", "messages"));
  }
  const source = await detectSource(dataset, options, { keep: "all" });
  const other = shapesOf(source).find(({ name }) => name === "text" || name === "tokenized");
  if (!other) return source;
  throw new InputError({
    code: "wrong-shape",
    message: `Rows of the shape "${SHAPE_LABELS[other.name]}" have no turns, so they cannot be written as messages.`,
    fix: "Change only the format.",
    action: setOption("to", "same"),
    at: { file: options.data },
  });
}

function warnOfLostTypes(
  typed: TypedColumn[],
  kept: TypedColumn[],
  target: ConvertSetup["target"],
  { out }: Options,
  context: JobContext,
): void {
  const isParquet = target === "parquet";
  const places = typed
    .filter((column) => !kept.includes(column))
    .flatMap(({ name, field }) => (field ? placesBeyondJson(field.type, name) : isParquet ? [name] : []))
    .filter((place) => !(isParquet && place.endsWith("(bytes)")));
  if (places.length === 0) return;
  context.warn({
    code: "type-changed",
    severity: "warning",
    message: isParquet
      ? `The types of these columns are inferred from their values, not kept: ${formatList(places, 20)}.`
      : `JSONL has no such types, so these become text or floats, and bytes that are not UTF-8 become Base64: ${formatList(places, 20)}.`,
    fix: isParquet
      ? "A column keeps its type if the conversion leaves it alone, all files agree on it, and it is no union or variant."
      : "Write Parquet to keep them.",
    at: { file: out },
  });
}

async function writeParquet(
  { dataset, ...source }: Source<Shape | undefined>,
  path: string,
  { schema, kept, ...setup }: Omit<ParquetSetup, "kept" | "source"> & { kept: TypedColumn[] },
  options: Options,
  context: JobContext,
): Promise<void> {
  if (schema.length === 0) {
    throw new InputError({ code: "no-usable-row", message: "The rows have no fields.", at: { file: options.data } });
  }
  const warning = storedAsJsonWarning(schema, options.out);
  if (warning) context.warn(warning);
  const names = kept.map(({ name }) => name);
  const work = {
    task: parquetTask,
    setup: { ...setup, schema, kept: names, source },
    dataset,
    workers: options.workers,
  };
  const writer = await TableWriter.open(path, "parquet", schema);
  try {
    for await (const { result } of mapChunks(work, context)) await writer.append(result);
    await writer.close(await keptMetadata(schema, kept));
  } finally {
    await writer.abandon();
  }
}
