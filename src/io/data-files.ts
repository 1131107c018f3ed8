// Which files of a folder hold rows, and of which split. The rules are those of `datasets`. Paths use forward slashes.
import { InputError } from "../contracts/errors";

const DATA_FILE = /\.(jsonl?|ndjson|parquet|arrow|feather|csv|tsv|txt)(\.(gz|zstd?))?$/i;
const TEXT_FILE = /\.txt(\.\w+)?$/i;
const METADATA =
  /(^|\/)((config|dataset_infos?|dataset_dict|state|tokenloom|package(-lock)?)\.json|(readme|licen[sc]e|requirements)\.txt)$/i;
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

/** Text files count only where there is nothing else: beside other data they are notes. */
export function dataFilesAmong(paths: string[]): string[] {
  const files = paths.filter((path) => DATA_FILE.test(path) && !METADATA.test(path));
  const structured = files.filter((path) => !TEXT_FILE.test(path));
  return inShardOrder(structured.length > 0 ? structured : files);
}

/** With no split asked for: the train split, or all files where none is named so. */
export function filesOfSplit(paths: string[], split: string | undefined, folder: string): string[] {
  const splits = splitsOf(paths);
  if (split === undefined) return splits.get("train") ?? paths;
  const standardName = [...SPLIT_WORDS].find(([, words]) => words.includes(split))?.[0];
  const files = splits.get(split) ?? splits.get(standardName ?? split);
  if (files) return files;
  if (splits.size === 0 && split === "train") return paths;
  throw unknownSplit(split, splits.size > 0 ? [...splits.keys()] : ["train"], folder);
}

export function unknownSplit(split: string, splits: string[], folder: string): InputError {
  return new InputError({
    code: "unknown-split",
    message: `There is no split "${split}".`,
    fix: `Choose one with --split: ${splits.join(", ")}.`,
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
