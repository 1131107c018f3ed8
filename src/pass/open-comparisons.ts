import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../contracts/errors";
import type { PairsOptions } from "../contracts/pairs";
import { detectSource, type Source } from "../core/comparisons/source";
import type { Dataset } from "../core/datasets/dataset";
import { openDataset } from "../core/datasets/open";
import { fileSource } from "../io/local";
import type { Json } from "../json/value";
import type { JobContext } from "../worker/context";
import { openInput } from "./input";
import { noUsableRow } from "./pass-run";
import { detectIn, sampleOf } from "./source";

type Where = Pick<PairsOptions, "data" | "config" | "split" | "mirror">;

const OPENAI_STORAGE = "https://openaipublic.blob.core.windows.net";

/** In the order of the Hub's loading script, so that both forms give their pairs in one order. */
const SUMMARY_FILES = [
  ...[3, 4, 5, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 22, 6, 7, 8, 9].map((batch) => `batch${batch}`),
  ...["batch0_cnndm", "cnndm0", "cnndm2", "edit_b2_eval_test"],
].map((name) => `${name}.json`);

const NAMED_FILES = new Map([
  ["webgpt", ["webgpt-answer-viewer/comparisons.jsonl"]],
  ["summarize-from-feedback", SUMMARY_FILES.map((name) => `summarize-from-feedback/dataset/comparisons/${name}`)],
]);

async function fetchNamed(files: string[], mirror: string, context: JobContext): Promise<string[]> {
  const { cachedDownload } = await import("../remote/download");
  const paths: string[] = [];
  for (const file of files) {
    paths.push(await cachedDownload(`${mirror.replace(/\/+$/, "")}/${file}`, context.environment.cacheFolder, context));
  }
  return paths;
}

async function openFiles(paths: string[], context: JobContext): Promise<Dataset> {
  context.reads(paths);
  return openDataset(await Promise.all(paths.map((path) => fileSource(path))));
}

/** A path of that name comes first, and may well be a copy of the set. */
export async function openComparisons(options: Where, context: JobContext): Promise<Dataset> {
  const { data, split, mirror = OPENAI_STORAGE } = options;
  const named = existsSync(data) ? undefined : NAMED_FILES.get(data);
  if (named) return openFiles(await fetchNamed(named, mirror, context), context);

  // Each of these rows names its own split, whatever the words in its file's name suggest.
  const originals = SUMMARY_FILES.map((name) => join(data, name)).filter((path) => existsSync(path));
  if (originals.some((path) => /cnndm|edit_b2/.test(path.slice(data.length)))) return openFiles(originals, context);
  if (split !== "valid1" && split !== "valid2") return openInput(options, context);
  // The Hub's form has both in `validation`, and a folder with no splits has all rows together.
  // The split has its effect on one file too, since it chooses among the rows.
  const warn: typeof context.warn = (problem) => (problem.code === "unused-option" ? undefined : context.warn(problem));
  return openInput({ ...options, split: "validation" }, { ...context, warn }).catch((error) =>
    error instanceof InputError && existsSync(data)
      ? openInput({ ...options, split: undefined }, context)
      : Promise.reject(error),
  );
}

export async function nonEmptySampleOf(dataset: Dataset, data: string): Promise<Json[]> {
  const values = await sampleOf(dataset);
  if (values.length > 0) return values;
  throw noUsableRow(data);
}

export function comparisonsIn(sample: Json[], { data, map }: Pick<PairsOptions, "data" | "map">): Source {
  return detectIn(data, () => detectSource(sample, map));
}
