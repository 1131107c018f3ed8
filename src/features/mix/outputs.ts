// Where a mix puts its splits and their companions.
import { mkdir, writeFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { refuseOption, setOption } from "../../contracts/errors";
import type { MixOptions } from "../../contracts/mix";
import { SAVED_DATA_FILE } from "../../core/datasets/write";
import { isReadAs } from "../../io/outputs/read-as";
import { MANIFEST_NAME, savedDatasetFiles } from "../../pass/manifest";
import { warnOfStaleSplit } from "../../pass/stale-split";
import type { JobContext } from "../../worker/context";

export type MixFormat = "jsonl" | "gzip" | "parquet" | "arrow" | "saved";

export interface OutputFile {
  /** As the user will find it. */
  path: string;
  staged: string;
  /** The file that holds the data, from the manifest's folder, and as it is staged. */
  name: string;
  stagedData: string;
}

export interface MixOutputs {
  format: MixFormat;
  /** Train, and then validation if there is one. */
  splits: OutputFile[];
  dropped: OutputFile;
  fixed?: OutputFile;
  card: OutputFile;
  manifest: OutputFile;
}

export function formatOf({ out, tokenize, pack }: MixOptions): { format: MixFormat; extension: string } {
  const [extension = ""] =
    /(\.(jsonl?|ndjson|parquet|arrow|bin|csv|tsv|txt|xlsx))?(\.(gz|zst|xz|bz2|zip))?$/i.exec(out) ?? [];
  const isTokenized = tokenize || pack;
  const formats: [RegExp, MixFormat, boolean][] = [
    [/^$/, isTokenized ? "saved" : "jsonl", true],
    [/^\.(jsonl?|ndjson)$/i, "jsonl", true],
    [/^\.(jsonl?|ndjson)\.gz$/i, "gzip", !isTokenized],
    [/^\.parquet$/i, "parquet", true],
    [/^\.arrow$/i, "arrow", isTokenized],
  ];
  const format = formats.find(([pattern, , isAllowed]) => isAllowed && pattern.test(extension))?.[1];
  const endings = isTokenized ? ".parquet, .arrow or .jsonl" : ".jsonl, .jsonl.gz or .parquet";
  if (!format)
    refuseOption(
      `A mix cannot be written as ${extension}.`,
      `End the name in ${endings}, or name a folder.`,
      setOption("out"),
    );
  return { format, extension };
}

export async function stageOutputs(options: MixOptions, sources: string[], context: JobContext): Promise<MixOutputs> {
  const { out, force } = options;
  const { format, extension } = formatOf(options);
  const [hasValidation, hasFixes] = [options.validation > 0, options.fix.length > 0];
  const splitNames = hasValidation ? ["train", "validation"] : ["train"];
  let data: string | undefined;
  for (const source of sources)
    if (await isReadAs(source, [resolve(extension ? out : join(out, "train.jsonl"))], process.cwd())) data = source;
  const arrange = ([dropped, card, manifest, ...rest]: OutputFile[]): MixOutputs => ({
    format,
    dropped,
    card,
    manifest,
    fixed: hasFixes ? rest.shift() : undefined,
    splits: rest,
  });

  if (extension) {
    const stem = out.slice(0, -extension.length);
    const validation = `${stem}.validation${extension}`;
    const paths = [`${stem}.dropped.jsonl`, `${stem}.README.md`, `${out}.${MANIFEST_NAME}`];
    paths.push(...(hasFixes ? [`${stem}.fixed.jsonl`] : []), out, ...(hasValidation ? [validation] : []));
    const staged = await context.declareOutputs(paths, { force, data });
    if (!hasValidation) warnOfStaleSplit(validation, context);
    return arrange(
      paths.map((path, index) => ({ path, name: basename(path), staged: staged[index], stagedData: staged[index] })),
    );
  }

  const companions = ["rows.dropped.jsonl", "README.md", MANIFEST_NAME, ...(hasFixes ? ["rows.fixed.jsonl"] : [])];
  const isSaved = format === "saved";
  const splits = splitNames.map((name) => (!isSaved ? `${name}.jsonl` : hasValidation ? `${name}/` : ""));
  const files = isSaved ? splits.flatMap((prefix) => savedDatasetFiles(prefix)) : [...splits];
  if (isSaved && hasValidation) files.push("dataset_dict.json");
  files.push(...companions.filter((name) => name !== MANIFEST_NAME), MANIFEST_NAME);
  const contents = { job: "mix", files, loadedWith: ["dataset_dict.json", "state.json"] };
  const [folder] = await context.declareOutputs([{ path: out, folder: contents }], { force, data });
  await mkdir(folder);
  if (isSaved && hasValidation)
    await writeFile(join(folder, "dataset_dict.json"), JSON.stringify({ splits: splitNames }));
  return arrange(
    [...companions, ...splits].map((entry) => {
      const name = /(^|\/)$/.test(entry) ? entry + SAVED_DATA_FILE : entry;
      const inner = entry.replace(/\/$/, "");
      return { path: join(out, inner), staged: join(folder, inner), name, stagedData: join(folder, name) };
    }),
  );
}
