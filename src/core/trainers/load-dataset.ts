// What a call of `datasets.load_dataset` reads, as DATA.
import { isRemote } from "../../contracts/address";
import { withoutSecrets } from "../../contracts/errors";
import { isObject } from "../../json/value";
import type { Section } from "./config";
import type { ConfigContext, TrainerDataset } from "./profile";

const FILE_FORMATS = ["json", "parquet", "csv", "text", "arrow"];
const HUB_ID = /^[\w-][\w.-]*(\/[\w.-]+)?$/;
const FILE_NAME = /\.(jsonl?|parquet|csv|tsv|txt|arrow|gz|zst)$/i;

export interface DatasetCall {
  /** The mapping that holds the path, and the path's key in it. */
  section: Section;
  key: string;
  name?: string;
  split?: string;
  /** The mapping that holds `data_files` and `data_dir`. */
  files?: Section;
}

/** One dataset for each of `data_files`. */
export function datasetsOfCall<Settings>(
  { section, key, name, split, files }: DatasetCall,
  settings: Settings,
  { locate }: ConfigContext,
): TrainerDataset<Settings>[] {
  const path = section.string(key);
  if (path === undefined) return [];
  const [splitName = "train", slice = ""] = /^(\w+)(.*)$/.exec(split ?? "")?.slice(1) ?? [];
  const bySplit = files && isObject(files.value("data_files")) ? files.section("data_files") : undefined;
  const patterns = bySplit ? bySplit.strings(splitName) : files?.strings("data_files");
  if (bySplit && !patterns)
    bySplit.fail("", `data_files has no split "${splitName}".`, `Add its files as ${splitName}.`);
  if (slice.includes("+") || (slice && patterns && patterns.length > 1))
    section.unfollowed(key, "Tokenloom reads the whole of a split that is joined from others, or sliced across files.");
  const rest = slice.includes("+") || (patterns?.length ?? 0) > 1 ? "" : slice;
  const isFormat = FILE_FORMATS.includes(path);
  const isOnHub = !isFormat && !locate(path) && HUB_ID.test(path) && !FILE_NAME.test(path);
  const folder = files?.string("data_dir");
  return (patterns ?? [undefined]).map((pattern) => {
    const parts = pattern && isRemote(pattern) ? [pattern] : [isFormat ? undefined : path, folder, pattern];
    const given = parts.filter((part) => part !== undefined).join("/") || path;
    // A glob's fixed start is what can be looked for.
    const [, start, glob = ""] = /^([^*?]*?)((?:\/|^)[^/]*[*?].*)?$/s.exec(given) ?? [];
    const local = isOnHub || isRemote(given) ? undefined : start === "" ? "" : locate(start);
    const data = isOnHub ? `hf://datasets/${given}` : local === undefined ? given : local + glob;
    const at = pattern && files ? files.at("data_files") : section.at(key);
    const isMissing = local === undefined && !isRemote(data);
    return {
      name: withoutSecrets(given),
      data,
      config: isOnHub ? name : undefined,
      split: pattern ? (rest ? `train${rest}` : undefined) : splitName + rest,
      at,
      settings,
      problem: isMissing
        ? {
            code: "file-not-found",
            severity: "error",
            message: `There is no dataset at ${given}.`,
            fix: "Give a path that counts from the working folder or the config's, or a Hub id.",
            at,
          }
        : undefined,
    };
  });
}
