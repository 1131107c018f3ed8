// `hf://datasets/OWNER/NAME[@REVISION][/PATH]` to its files, chosen as `datasets` chooses them.
import picomatch from "picomatch";
import { InputError } from "../contracts/errors";
import type { SourceOptions } from "../contracts/options";
import type { Problem } from "../contracts/problem";
import type { ByteSource } from "../io/byte-source";
import {
  dataFilesAmong,
  filesByNames,
  inShardOrder,
  isHidden,
  unknownSplit,
  warnOfUnusedChoice,
} from "../io/data-files";
import { chooseConfig, chooseFromCard, dataAmongMatches, filesOfPatterns } from "../io/dataset-card";
import { folderOfGlob, globMatcher, hasShellSyntax } from "../io/glob";
import type { Caller } from "./http";
import { type HubAccess, type HubFile, HubRepository, REPOSITORY_ID } from "./hub";
import { remoteSource } from "./url-source";

const PARQUET_BRANCH = "refs/convert/parquet";
const ADDRESS = /^hf:\/\/datasets\/([^/@]+(?:\/[^/@]+)?)(?:@(refs\/[\w-]+\/[\w-]+|[^/]+))?(?:\/(.*))?$/;

type Warn = (problem: Problem) => void;

interface Choice {
  revision: string;
  files: HubFile[];
}

export async function hubSources(
  options: SourceOptions,
  hub: HubAccess,
  control: Caller & { warn: Warn },
): Promise<ByteSource[]> {
  const at = { file: options.data };
  const [, id = "", named = "main", path = ""] = ADDRESS.exec(options.data) ?? [];
  if (!REPOSITORY_ID.test(id)) {
    throw new InputError({
      code: "bad-url",
      message: "This is no address of a Hub dataset.",
      fix: "Write hf://datasets/OWNER/NAME.",
      at,
    });
  }
  if (hub.offline) {
    const fix = "Unset HF_HUB_OFFLINE, or name a folder that holds the files.";
    throw new InputError({ code: "offline", message: "Hub datasets are streamed, and offline mode is on.", fix, at });
  }
  const repository = new HubRepository("datasets", id, hub, control);
  const revision = await repository.commitOf(named === "~parquet" ? PARQUET_BRANCH : named.replace(/%2F/gi, "/"));
  const choice = path
    ? { revision, files: await filesAtPath(repository, revision, path.replace(/\/$/, ""), options, control.warn) }
    : await filesOfDataset(repository, revision, options, control.warn);
  if (choice.files.length === 0)
    throw new InputError({ code: "no-data-files", message: "No data file of the dataset matches.", at });
  if (choice.files.some((file) => /(^|\/)partial-[^/]+\/\d+\.parquet$/.test(file.path))) {
    const message = "These files are only the start of the dataset: the Hub's conversion to Parquet stopped at 5 GB.";
    control.warn({ code: "partial-dataset", severity: "warning", message, at });
  }
  return choice.files.map((file) =>
    remoteSource(`hf://datasets/${id}/${file.path}`, repository.file(choice.revision, file.path, file.sizeInBytes)),
  );
}

async function filesAtPath(
  repository: HubRepository,
  revision: string,
  path: string,
  options: SourceOptions,
  warn: Warn,
): Promise<HubFile[]> {
  const isShellGlob = hasShellSyntax(path);
  const listed = await repository.list(revision, isShellGlob ? picomatch.scan(path).base : folderOfGlob(path));
  const paths = listed.map((file) => file.path);
  let matches = paths.filter(globMatcher(path));
  if (matches.length === 0 && isShellGlob) {
    const isMatch = picomatch(path, { posix: true });
    matches = paths.filter((name) => isMatch(name));
  }
  // A folder has splits, but only the whole dataset has configs.
  warnOfUnusedChoice(matches, { ...options, warn }, options.data);
  if (matches.length > 0) return pick(listed, dataAmongMatches(matches));
  const inFolder = listed.filter((file) => file.path.startsWith(`${path}/`));
  return bySplitNames(inFolder, path, options, warn);
}

async function filesOfDataset(
  repository: HubRepository,
  revision: string,
  options: SourceOptions,
  warn: Warn,
): Promise<Choice> {
  const card = chooseFromCard((await repository.text(revision, "README.md")) ?? "", { ...options, warn }, options.data);
  if (card && "patterns" in card)
    return { revision, files: await filesOfCard(repository, revision, card.patterns, options.data, warn) };
  const listed = await repository.list(revision, card?.folder);
  const hasScript = listed.some(({ path }) => path === `${repository.id.split("/").at(-1)}.py`);
  if (hasScript || dataFilesAmong(listed.map(({ path }) => path)).length === 0)
    return convertedFiles(repository, options);
  if (!card) chooseConfig(["default"], options.config, options.data);
  return { revision, files: bySplitNames(listed, card?.folder ?? "", options, warn) };
}

/** Lists only the folders that the patterns start with: a large repository has hundreds of pages. */
async function filesOfCard(
  repository: HubRepository,
  revision: string,
  patterns: string[],
  name: string,
  warn: Warn,
): Promise<HubFile[]> {
  const listings: HubFile[][] = [];
  const list = async (folder: string): Promise<string[]> => {
    const listed = await repository.list(revision, folder);
    listings.push(listed);
    return listed.map(({ path }) => path);
  };
  const paths = await filesOfPatterns(patterns, list, name, warn);
  return pick(listings.flat(), paths);
}

function bySplitNames(listed: HubFile[], folder: string, { split, data }: SourceOptions, warn: Warn): HubFile[] {
  const prefix = folder && `${folder}/`;
  const names = listed.map(({ path }) => path.slice(prefix.length)).filter((name) => !isHidden(name));
  if (names.length === 0) return [];
  return pick(
    listed,
    filesByNames(names, { split: split ?? "train", warn }, data).map((name) => prefix + name),
  );
}

/** A dataset that is a loading script has its rows only on the branch where the Hub keeps a conversion. */
async function convertedFiles(
  repository: HubRepository,
  { config, split = "train", data }: SourceOptions,
): Promise<Choice> {
  const at = { file: data };
  const listed = await repository.list(PARQUET_BRANCH).catch((error) => {
    if (error instanceof InputError && ["no-such-revision", "not-on-hub"].includes(error.problem.code)) return [];
    throw error;
  });
  const converted = listed.flatMap(({ path }) => {
    const [, config, partial, split] = /^([^/]+)\/(partial-)?([^/]+?)(?:-part\d+)?\/[^/]+\.parquet$/.exec(path) ?? [];
    return config ? [{ path, config, split, isPartial: partial !== undefined }] : [];
  });
  if (converted.length === 0) {
    const message =
      "The dataset has no data files, at most a loading script, and the Hub has not converted it to Parquet.";
    throw new InputError({ code: "no-data-files", message, fix: "Give the URL of its original files.", at });
  }
  const chosen = chooseConfig([...new Set(converted.map((file) => file.config))], config, data);
  const ofConfig = converted.filter((file) => file.config === chosen);
  const files = ofConfig.filter((file) => file.split === split);
  if (files.length === 0) throw unknownSplit(split, [...new Set(ofConfig.map((file) => file.split))], data);
  if (files.some(({ isPartial }) => isPartial)) {
    throw new InputError({
      code: "partial-dataset",
      message: "The dataset is a loading script, and the Hub's conversion to Parquet holds only its first 5 GB.",
      fix: `To read that part all the same, name it: hf://datasets/${repository.id}@~parquet/${chosen}/partial-${split}*/*`,
      at,
    });
  }
  return { revision: PARQUET_BRANCH, files: pick(listed, inShardOrder(files.map(({ path }) => path))) };
}

function pick(listed: HubFile[], paths: string[]): HubFile[] {
  const byPath = new Map(listed.map((file) => [file.path, file]));
  return paths.flatMap((path) => byPath.get(path) ?? []);
}
