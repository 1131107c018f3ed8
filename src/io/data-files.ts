// Which files of a folder hold rows, and of which split. The rules are those of `datasets`. Paths use forward slashes.
import { basename, dirname } from "node:path/posix";
import { InputError } from "../contracts/errors";
import { CONTAINER, extensionOf } from "../contracts/file-names";
import type { Problem } from "../contracts/problem";
import { formatCount, formatList } from "../contracts/wording";

/** The format of each extension. Where two extensions are as common, the earlier wins. */
const FORMATS = new Map(
  Object.entries({
    ...{ parquet: "Parquet", arrow: "Arrow", jsonl: "JSON", json: "JSON", csv: "CSV", zip: "zip", xlsx: "Excel" },
    ...{ txt: "text", tsv: "CSV", ndjson: "JSON", feather: "Arrow" },
  }),
);
/** These never hold rows, so nothing is said of them. */
const NOT_DATA =
  /(^|\/)((config|dataset_infos?|dataset_dict|state|tokenloom(-manifest)?|package(-lock)?)\.json|(readme|licen[sc]e|requirements)\.txt|dummy_data\.zip|~\$[^/]*)$|\.((tokenloom-)?manifest\.json|review)$/i;
/** Beside other data these are notes on it. */
const NOTES =
  /(^|[/.])(_?meta(data)?|manifest|info|stats|statistics|summary|schema|index)\.json$|\.(dropped|fixed)\.jsonl$/i;
/** What may hold rows, though we do not read it in a folder. A final slash marks a link to a folder. */
const UNREAD =
  /\.(jsonl?|parquet|arrow|csv|tsv)\.[^/]*$|\.(gz|zst|xz|bz2|lz4|br|tar|tgz|7z|rar|xls|ods|xml|pkl|pickle|h5|hdf5|sqlite|db|avro|orc|lance)$|\/$/i;
const SPLIT_WORDS = new Map([
  ["train", ["train", "training"]],
  ["validation", ["validation", "valid", "dev", "val"]],
  ["test", ["test", "testing", "eval", "evaluation"]],
]);

/** `part-2` comes before `part-10`, on every platform and in every locale. */
export function inShardOrder(paths: string[]): string[] {
  return paths
    .map((path) => ({ path, key: `${path.replace(/\d+/g, (digits) => digits.padStart(20, "0"))}\0${path}` }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ path }) => path);
}

/** Which part of a dataset is asked for. */
export interface Wanted {
  config?: string;
  split?: string;
  /** Hears of files that are left out, and of a choice that has no effect. */
  warn?(problem: Problem): void;
}

export function dataFilesAmong(paths: string[]): string[] {
  const files = paths.filter((path) => FORMATS.has(extensionOf(path)) && !NOT_DATA.test(path));
  const others = files.filter((path) => !NOTES.test(path));
  // Text files count only where there is no other kind.
  const structured = others.filter((path) => extensionOf(path) !== "txt");
  return inShardOrder([structured, others].find((list) => list.length > 0) ?? files);
}

export const isHidden = (path: string): boolean => /(^|\/)(\.|__)/.test(path);

/** The files of one split and one format. With no split asked for: the train split, or all where none is named so. */
export function filesByNames(paths: string[], { split, warn }: Wanted, folder: string): string[] {
  const candidates = dataFilesAmong(paths);
  const splits = splitsOf(candidates);
  const name = split === undefined ? "train" : splits.has(split) ? split : standardSplit(split);
  const isAll = split === undefined || (splits.size === 0 && split === "train");
  const files = splits.get(name) ?? (isAll ? candidates : undefined);
  if (!files) throw unknownSplit(split as string, splits.size > 0 ? [...splits.keys()] : ["train"], folder);

  const [isChosen, isCandidate] = [new Set(files), new Set(candidates)];
  const others = candidates.filter((path) => !isChosen.has(path));
  if (split === undefined && others.length > 0) {
    const message = `Only the train split is read: ${files.length} of ${candidates.length} data files, without ${formatList(others)}.`;
    warn?.(splitWarning("files-left-out", message, folder));
  }
  if (split === undefined && !splits.has("train") && splits.size > 1) {
    const message = `There is no train split, so ${formatList([...splits.keys()])} are read together.`;
    warn?.(splitWarning("splits-joined", message, folder));
  }
  const unread = paths.filter((path) => !isCandidate.has(path));
  const ofOtherSplits = new Set([...splitsOf(unread)].flatMap(([other, list]) => (other === name ? [] : list)));
  const rest = unread.filter((path) => split === undefined || !ofOtherSplits.has(path));
  return inOneFormat(files, rest, { warn }, folder);
}

/** The files of the most common format. It names the others, and those of `rest` that may hold rows. */
export function inOneFormat(files: string[], rest: string[], { warn }: Wanted, folder: string): string[] {
  const counts = new Map([...FORMATS.keys()].map((extension) => [extension, 0]));
  for (const extension of files.map(extensionOf)) counts.set(extension, (counts.get(extension) ?? 0) + 1);
  // A zip archive counts as whatever it holds.
  counts.delete("zip");
  const format = FORMATS.get([...counts].reduce((best, entry) => (entry[1] > best[1] ? entry : best))[0]);
  const isKept = (path: string): boolean => [format, "zip"].includes(FORMATS.get(extensionOf(path)));
  const mayHoldRows = (path: string): boolean =>
    (FORMATS.has(extensionOf(path)) || UNREAD.test(path)) && !NOT_DATA.test(path);
  const [kept, leftOut] = [
    files.filter(isKept),
    [...files.filter((path) => !isKept(path)), ...rest.filter(mayHoldRows)],
  ];
  const report = (code: Problem["code"], message: string, fix: string): void =>
    warn?.({ code, severity: "warning", message, fix, at: { file: folder } });
  if (leftOut.length > 0 && kept.length > 0) {
    const message = `A dataset is read in one format, without notes. Left out beside ${formatList(kept, 1)}: ${formatList(leftOut)}.`;
    report("files-left-out", message, "To read these too, name all files by a glob.");
  }
  const numMissing = numMissingShards(kept);
  if (numMissing > 0) {
    const message = `By the numbers in their names, the files lack ${formatCount(numMissing, "shard")}.`;
    report("shards-missing", message, "Download the dataset again, if you want all of it.");
  }
  return kept;
}

function numMissingShards(paths: string[]): number {
  const missing = new Map<string, number>();
  for (const path of paths) {
    const [, start, total] = /^(.*)-\d{5}-of-(\d{5})[^/]*$/.exec(path) ?? [];
    if (total) missing.set(`${start}/${total}`, (missing.get(`${start}/${total}`) ?? Number(total)) - 1);
  }
  return [...missing.values()].reduce((sum, count) => sum + Math.max(count, 0), 0);
}

export function splitWarning(code: Problem["code"], message: string, file: string): Problem {
  return { code, severity: "warning", message, action: { kind: "set-option", option: "split" }, at: { file } };
}

/** For files that were named one by one. Their split is `train`, or the one in their names. */
export function warnOfUnusedChoice(paths: string[], { config, split, warn }: Wanted, file: string): void {
  const isNamedSo = (wanted: string): boolean =>
    paths.every((path) =>
      [`${basename(dirname(path))}/`, basename(path)].some(
        (name) => name.includes(wanted) || splitsOf([name]).has(standardSplit(wanted)),
      ),
    );
  const unused = [
    config !== undefined && config !== "default" && `config "${config}"`,
    split !== undefined && split !== "train" && !isNamedSo(split) && `split "${split}"`,
  ].filter(Boolean);
  if (unused.length === 0 || CONTAINER.test(file.replace(/\?.*/, ""))) return;
  warn?.({
    code: "unused-option",
    severity: "warning",
    message: `The ${unused.join(" and the ")} cannot be chosen here, so all of these rows are read.`,
    fix: "Name the dataset's folder, which has the configs and splits.",
    at: { file },
  });
}

/** `validation` for `dev`. */
export function standardSplit(split: string): string {
  return [...SPLIT_WORDS].find(([, words]) => words.includes(split))?.[0] ?? split;
}

export function unknownSplit(split: string, splits: string[], folder: string): InputError {
  return new InputError({
    code: "unknown-split",
    message: `There is no split "${split}".`,
    fix: `Choose one of: ${splits.join(", ")}.`,
    action: { kind: "set-option", option: "split" },
    at: { file: folder },
  });
}

function splitsOf(paths: string[]): Map<string, string[]> {
  const byWord = (text: string): string | undefined => {
    const words = text.split(/[-._ /\d]+/);
    return [...SPLIT_WORDS].find(([, names]) => names.some((name) => words.includes(name)))?.[0];
  };
  const rules: ((path: string) => string | undefined)[] = [
    (path) => /^data\/([^/]+)-\d{5}-of-\d{5}[^/]*$/.exec(path)?.[1],
    (path) => byWord(path.slice(0, path.lastIndexOf("/") + 1)),
    byWord,
  ];
  const splits = new Map<string, string[]>();
  for (const rule of rules) {
    for (const path of paths) {
      const split = rule(path);
      if (split !== undefined)
        splits
          .set(split, splits.get(split) ?? [])
          .get(split)
          ?.push(path);
    }
    if (splits.size > 0) break;
  }
  return splits;
}
