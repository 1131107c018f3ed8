// Moves the files of one job into place as a whole. Every old file goes aside before the first new one arrives, so new
// and old never stand together. A journal in each staging folder lets the next run undo a swap that was killed.
import { mkdir, readFile, rm, rmdir, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Problem } from "../../contracts/problem";
import { entryAt, flushFile, flushFolders, freePath, isWithin, renamePatiently, stampOf } from "./files";
import { prefixOf, removeStaging } from "./staging";

const JOURNAL = "journal.json";

/** The moves of one output. A file's name is its path from the output, and "" for the output itself. */
export interface Swap {
  staging: string;
  target: string;
  staged: string;
  /** Files that go. */
  old: string[];
  /** Files that come, in order. */
  fresh: { name: string; stamp: string }[];
}

/** Its paths count from the staging folder, so that it holds when the disk is mounted elsewhere. */
interface Journal extends Omit<Swap, "staging"> {
  format_version: 1;
  /** The staging folders of all the job's outputs. */
  stagings: string[];
}

const asidePath = ({ staging }: Swap, name: string): string => join(staging, "old", name);

async function move(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true });
  await renamePatiently(from, to);
}

const flushTargets = (swaps: Swap[]): Promise<void> =>
  flushFolders(
    swaps.flatMap(({ target, old, fresh }) =>
      ["", ...old, ...fresh.map(({ name }) => name)].map((name) => dirname(join(target, name))),
    ),
  );

/** Moves everything or, if it throws, nothing. Where even the undoing fails, the journals stay. */
export async function swapAll(swaps: Swap[]): Promise<void> {
  const [first] = swaps;
  if (swaps.length === 1 && first.fresh[0].name === "") {
    await renamePatiently(first.staged, first.target);
    return flushTargets(swaps);
  }
  try {
    await Promise.all(swaps.map((swap) => writeJournal(swap, swaps)));
    for (const swap of swaps.toReversed()) {
      for (const name of swap.old.toReversed()) await move(join(swap.target, name), asidePath(swap, name));
    }
    await flushTargets(swaps);
    for (const { staged, target, fresh } of swaps) {
      for (const { name } of fresh) await move(join(staged, name), join(target, name));
    }
  } catch (error) {
    await undo(swaps);
    await close(swaps);
    throw error;
  }
  // The outputs are in place. If an old file cannot be deleted yet, the next run does it.
  await close(swaps).catch(() => {});
}

async function writeJournal({ staging, target, staged, old, fresh }: Swap, swaps: Swap[]): Promise<void> {
  const fromHere = (path: string): string => relative(staging, path);
  const journal: Journal = {
    format_version: 1,
    target: fromHere(target),
    staged: fromHere(staged),
    old,
    fresh,
    stagings: swaps.map((swap) => fromHere(swap.staging)),
  };
  const draft = join(staging, `${JOURNAL}.draft`);
  await writeFile(draft, JSON.stringify(journal));
  await flushFile(draft);
  await renamePatiently(draft, join(staging, JOURNAL));
  await flushFolders([staging, dirname(staging)]);
}

export const hasJournal = async (staging: string): Promise<boolean> => Boolean(await entryAt(join(staging, JOURNAL)));

/** A journal may have come with a download, so it counts only if it keeps to its own output. */
async function readJournal(staging: string): Promise<(Swap & { stagings: string[] }) | undefined> {
  try {
    const journal: Journal = JSON.parse(await readFile(join(staging, JOURNAL), "utf8"));
    const [target, staged] = [resolve(staging, journal.target), resolve(staging, journal.staged)];
    const isSound =
      journal.format_version === 1 &&
      basename(staging).startsWith(prefixOf(relative(dirname(staging), target) || ".")) &&
      [target, dirname(target)].includes(dirname(staging)) &&
      isWithin(staging, staged) &&
      [...journal.old, ...journal.fresh.map(({ name }) => name)].every((name) => !name.split(/[\\/]/).includes(".."));
    const stagings = journal.stagings.map((path) => resolve(staging, path));
    return isSound ? { ...journal, staging, target, staged, stagings } : undefined;
  } catch {
    return undefined;
  }
}

/** Gives where it kept old files whose place something else has taken. It can itself be killed and run again. */
async function undo(swaps: Swap[]): Promise<string[]> {
  for (const { staged, target, fresh } of swaps) {
    for (const { name, stamp } of fresh) {
      const placed = !(await entryAt(join(staged, name))) && (await entryAt(join(target, name)));
      if (placed && stampOf(placed) === stamp) await move(join(target, name), join(staged, name));
    }
  }
  const kept: string[] = [];
  for (const swap of swaps) {
    for (const name of swap.old) kept.push(...(await putBack(asidePath(swap, name), join(swap.target, name))));
  }
  return kept;
}

async function putBack(aside: string, path: string): Promise<string[]> {
  if (!(await entryAt(aside))) return [];
  const free = (await entryAt(path)) ? await freePath(path, "old") : path;
  await move(aside, free);
  return free === path ? [] : [free];
}

/** The old files go before the journal does, so that files set aside with no journal are never a swap's. */
async function close(swaps: Swap[]): Promise<void> {
  await flushTargets(swaps);
  for (const { staging, target, old, fresh } of swaps) {
    for (const name of [...old, ...fresh.map((file) => file.name)]) {
      for (let folder = dirname(name); folder !== "."; folder = dirname(folder)) {
        await rmdir(join(target, folder)).catch(() => {});
      }
    }
    await rm(join(staging, "old"), { recursive: true, force: true, maxRetries: 3 });
  }
  for (const { staging } of swaps) await rm(join(staging, JOURNAL), { force: true, maxRetries: 3 });
}

async function isFinished(swaps: Swap[]): Promise<boolean> {
  const waiting = swaps.flatMap(({ staged, fresh }) => fresh.map(({ name }) => entryAt(join(staged, name))));
  return !(await Promise.all(waiting)).some(Boolean);
}

/** Clears away what a dead job left for `target`, with the job's other outputs. Says so if that changed any of them. */
export async function recover(staging: string, target: string): Promise<Problem | undefined> {
  const own = await readJournal(staging);
  if (!own) {
    // The first release set a whole folder aside, the user's files included, and wrote no journal.
    const wasAside = await entryAt(join(staging, "old"));
    const kept = await putBack(join(staging, "old"), target);
    await removeStaging(staging);
    return wasAside && interrupted(target, [target], kept);
  }
  const others = await Promise.all(own.stagings.filter((path) => path !== staging).map(readJournal));
  const swaps = [own, ...others.filter((swap) => swap !== undefined)];
  const kept = (await isFinished(swaps)) ? undefined : await undo(swaps);
  await close(swaps);
  for (const swap of swaps) await removeStaging(swap.staging);
  const targets = swaps.map((swap) => swap.target);
  return kept && interrupted(target, targets, kept);
}

function interrupted(file: string, targets: string[], kept: string[]): Problem {
  const names = targets.map((path) => basename(path)).join(", ");
  const elsewhere = kept.length > 0 ? ` What could not go back to its place is kept as ${kept.join(", ")}.` : "";
  return {
    code: "interrupted-run",
    severity: "warning",
    message: `An earlier run was killed while it moved its outputs into place. It is now undone: ${names}.${elsewhere}`,
    at: { file },
  };
}
