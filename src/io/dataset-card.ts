// Which files a dataset's README gives to a config and a split.
import { parse } from "yaml";
import { InputError } from "../contracts/errors";
import type { Problem } from "../contracts/problem";
import { formatList } from "../contracts/wording";
import { dataFilesAmong, inOneFormat, inShardOrder, unknownSplit, type Wanted } from "./data-files";
import { folderOfGlob, globMatcher, hasWildcard } from "./glob";

type Paths = string | string[];

interface CardConfig {
  config_name?: unknown;
  default?: boolean;
  data_dir?: string;
  data_files?: Paths | { split: unknown; path: Paths }[];
}

/** The keys of a config that we follow, that content tells us anyway, or that leave the rows as they are. */
const FOLLOWED_KEYS =
  /^(config_name|default|data_dir|data_files|description|version|features|sep|delimiter|encoding|batch_size|chunksize|drop_labels|drop_metadata)$/;

/** Globs for the split's files or, where the config names only a folder, the folder whose file names tell the splits. */
export type CardChoice = { patterns: string[]; splits: string[] } | { folder: string };

/** Nothing where the card declares no configs. */
export function chooseFromCard(readme: string, wanted: Wanted, name: string): CardChoice | undefined {
  const configs = configsOf(readme, name);
  if (configs.length === 0) return undefined;
  const names = configs.map(({ config_name = "default" }) => String(config_name));
  const chosen = chooseConfig(names, wanted.config ?? names[configs.findIndex((config) => config.default)], name);
  const config = configs[names.indexOf(chosen)];
  const unfollowed = Object.keys(config).filter((key) => !FOLLOWED_KEYS.test(key));
  if (unfollowed.length > 0) {
    const message = `The config "${chosen}" sets ${formatList(unfollowed)}, which is not followed: load_dataset may give other rows.`;
    wanted.warn?.({ code: "card-not-followed", severity: "warning", message, at: { file: name } });
  }
  const [folder, files] = [String(config.data_dir ?? ""), config.data_files];
  if (!files) return { folder: folder.replace(/^\.?\/|\/$/g, "") };
  const splits = new Map<string, string[]>();
  for (const entry of [files].flat()) {
    const [split, paths] = typeof entry === "string" ? ["train", entry] : [String(entry?.split), entry?.path];
    splits.set(split, [...(splits.get(split) ?? []), ...[paths].flat().map(String)]);
  }
  const split = wanted.split ?? (splits.size === 1 ? [...splits.keys()][0] : "train");
  const patterns = splits.get(split);
  if (!patterns) throw unknownSplit(split, [...splits.keys()], name);
  return {
    splits: [...splits.keys()],
    patterns: patterns.map((pattern) =>
      `${folder}/${pattern}`
        .split("/")
        .filter((step) => step && step !== ".")
        .join("/"),
    ),
  };
}

/** The matches that hold rows. Where none has a data file's extension, the pattern is taken at its word. */
export function dataAmongMatches(matches: string[]): string[] {
  const data = dataFilesAmong(matches);
  return data.length > 0 ? data : inShardOrder(matches);
}

/**
 * The files of a card's patterns, in their order. As in `datasets`, a file that two patterns match is read twice, and a
 * file that is listed by name must exist. `list` gives the paths of all files below a folder, from the dataset's root.
 */
export async function filesOfPatterns(
  patterns: string[],
  list: (folder: string) => Promise<string[]>,
  name: string,
  warn?: (problem: Problem) => void,
): Promise<string[]> {
  const at = { file: name };
  const listings = new Map<string, string[]>();
  const files: string[][] = [];
  for (const pattern of patterns) {
    const folder = folderOfGlob(pattern);
    const listed = listings.get(folder) ?? (await list(folder));
    listings.set(folder, listed);
    const matches = listed.filter(hasWildcard(pattern) ? globMatcher(pattern) : (path) => path === pattern);
    if (matches.length === 0 && !hasWildcard(pattern)) {
      const message = `The dataset's README lists ${pattern}, and there is no such file.`;
      const fix = "Add the file, mend the README, or name the other files by a glob.";
      throw new InputError({ code: "file-not-found", message, fix, at });
    }
    if (matches.length === 0) {
      const message = `No file matches ${pattern}, which the dataset's README lists.`;
      warn?.({ code: "pattern-matches-nothing", severity: "warning", message, at });
    }
    const data = new Set(dataFilesAmong(matches));
    const rest = matches.filter((path) => !data.has(path));
    files.push(
      data.size > 0
        ? inOneFormat([...data], rest, { warn: hasWildcard(pattern) ? warn : undefined }, name)
        : inShardOrder(matches),
    );
  }
  return files.flat();
}

/** With none asked for: the only config, or the one named `default`. */
export function chooseConfig(names: string[], wanted: string | undefined, name: string): string {
  const chosen = wanted ?? (names.length === 1 ? names[0] : "default");
  if (names.includes(chosen)) return chosen;
  throw new InputError({
    code: "unknown-config",
    message:
      wanted === undefined ? "The dataset has several configs and no default." : `There is no config "${wanted}".`,
    fix: `Choose one of: ${formatList(names, 50)}.`,
    action: { kind: "set-option", option: "config" },
    at: { file: name },
  });
}

function configsOf(readme: string, name: string): CardConfig[] {
  const frontMatter = /^\s*---\r?\n([\s\S]*?)\r?\n---/.exec(readme)?.[1] ?? "";
  try {
    const configs = parse(frontMatter, { uniqueKeys: false, maxAliasCount: 10_000, logLevel: "error" })?.configs;
    return Array.isArray(configs) ? configs.filter((config) => typeof config === "object" && config !== null) : [];
  } catch (error) {
    throw new InputError({
      code: "bad-dataset-card",
      message: `The YAML of the dataset's README cannot be read: ${(error as Error).message.split("\n")[0]}`,
      fix: `Name the files yourself, as in ${name}/data/*.parquet.`,
      at: { file: name },
    });
  }
}
