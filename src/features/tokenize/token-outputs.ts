// Where `tokenize` puts its splits and its manifest.

import { mkdir, writeFile } from "node:fs/promises";
import { basename, extname, join } from "node:path";
import { refuseOption, setOption } from "../../contracts/errors";
import type { JobOptions } from "../../contracts/job";
import type { tokenizeJob } from "../../contracts/prepare";
import { formatNumber } from "../../contracts/wording";
import { SAVED_DATA_FILE } from "../../core/datasets/write";
import type { SequenceFormat } from "../../core/sequences/sequence-file";
import { MANIFEST_NAME, savedDatasetFiles } from "../../pass/manifest";
import { warnOfStaleSplit } from "../../pass/stale-split";
import type { JobContext } from "../../worker/context";

type Options = JobOptions<typeof tokenizeJob>;

export interface SplitOutput {
  /** As the user will find it. */
  path: string;
  staged: string;
  /** The data's file, from the manifest's folder. */
  dataFile: string;
}

const FILE_FORMATS = ["parquet", "arrow", "jsonl", "bin"] as const;
const UNWRITTEN_FORMAT = /\.(gz|zst|xz|bz2|zip|json|ndjson|csv|tsv|txt|xlsx|feather|np[yz]|pt|pkl|h5|safetensors)$/i;

export function sequenceFormatOf({ out, pack, dtype }: Options, numIds: number): SequenceFormat {
  const format = FILE_FORMATS.find((name) => extname(out).toLowerCase() === `.${name}`) ?? "saved";
  if (format !== "bin") {
    return dtype
      ? refuseOption(
          "A dtype is only for a .bin file.",
          "Leave it out, or end the output's name in .bin.",
          setOption("out"),
        )
      : { format, packed: pack };
  }
  if (pack)
    refuseOption(
      "A .bin file is one flat run of ids, so it has no rows to pack.",
      "Turn packing off.",
      setOption("pack", false),
    );
  const fitsShort = numIds <= 2 ** 16;
  if (dtype === "uint16" && !fitsShort) {
    refuseOption(
      `The tokenizer has ${formatNumber(numIds)} ids, and uint16 holds 65,536.`,
      "Use the wider type.",
      setOption("dtype", "uint32"),
    );
  }
  return { format, dtype: dtype ?? (fitsShort ? "uint16" : "uint32") };
}

export async function stageOutputs(
  options: Options,
  { format }: SequenceFormat,
  context: JobContext,
): Promise<{ splits: SplitOutput[]; manifest: string }> {
  const { out } = options;
  const names = options.validation > 0 ? (["train", "validation"] as const) : (["train"] as const);
  if (format !== "saved") {
    const validation = out.replace(/\.\w+$/, ".validation$&");
    const paths = names.map((name) => (name === "train" ? out : validation));
    const staged = await context.declareOutputs([...paths, `${out}.${MANIFEST_NAME}`], options);
    if (names.length === 1) warnOfStaleSplit(validation, context);
    const splits = paths.map((path, index) => ({ path, staged: staged[index], dataFile: basename(path) }));
    return { splits, manifest: staged[names.length] };
  }
  if (UNWRITTEN_FORMAT.test(out)) {
    context.warn({
      code: "output-is-folder",
      severity: "warning",
      message: `Tokens are not written as ${extname(out)}, so this is a folder for load_from_disk.`,
      fix: "For one file, end the name in .parquet, .arrow, .jsonl or .bin.",
      action: setOption("out"),
      at: { file: out },
    });
  }
  const files =
    names.length === 1
      ? savedDatasetFiles()
      : [...names.flatMap((name) => savedDatasetFiles(`${name}/`)), "dataset_dict.json"];
  const contents = {
    job: "tokenize",
    files: [...files, MANIFEST_NAME],
    loadedWith: ["dataset_dict.json", "state.json"],
  };
  const [folder] = await context.declareOutputs([{ path: out, folder: contents }], options);
  await mkdir(folder);
  const manifest = join(folder, MANIFEST_NAME);
  if (names.length === 1) {
    return { splits: [{ path: out, staged: folder, dataFile: SAVED_DATA_FILE }], manifest };
  }
  await writeFile(join(folder, "dataset_dict.json"), JSON.stringify({ splits: names }));
  const splits = names.map((name) => ({
    path: join(out, name),
    staged: join(folder, name),
    dataFile: `${name}/${SAVED_DATA_FILE}`,
  }));
  return { splits, manifest };
}
