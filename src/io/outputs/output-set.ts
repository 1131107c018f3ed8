// The outputs of one run, from their declaration to their commit. Whatever writes a user's file does it through this.
import { chmod, chown, mkdir, statfs } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { CancelledError, InputError } from "../../contracts/errors";
import type { Declaration, Output } from "../../contracts/outputs";
import type { Problem } from "../../contracts/problem";
import { asInputError } from "../system-errors";
import { filesOfManifest, filesOfNote, MANIFEST_NAME, notePathOf, writeNote } from "./earlier-run";
import {
  entryAt,
  filesAt,
  flushFile,
  flushFolders,
  followLinks,
  freePath,
  isHeld,
  isWithin,
  renamePatiently,
  stampOf,
} from "./files";
import { isReadAs } from "./read-as";
import { filesLoadedWith, filesToReplace, holdsAnything, listOf, refusal, refuseInputs, refuseOtherKind } from "./rule";
import { beside, inside, removeStaging, StagingFolder, stagingsAt } from "./staging";
import { hasJournal, recover, type Swap, swapAll } from "./swap";

/** A write that fails for want of room leaves less than this. */
const NEARLY_FULL_IN_BYTES = 2 ** 24;

export interface OutputOptions {
  /** Relative paths start here. */
  cwd: string;
  cacheFolder: string;
  onWarning?(problem: Problem): void;
  /** Files that the user has already agreed to replace. */
  replace?: string[];
  /**
   * Asks once, with every file that would go. A folder stands for itself: it holds other files, which stay.
   * A no cancels the run. Without this function the run is refused.
   */
  confirmReplace?(paths: string[]): Promise<boolean>;
}

/** Its `path` is absolute, with links followed. */
interface Claim extends Output {
  staging: StagingFolder;
  staged: string;
}

export class OutputSet {
  private readonly claims: Claim[] = [];
  private readonly scratches: StagingFolder[] = [];
  private readonly agreed = new Set<string>();
  /** Files found to be the earlier run's, with their stamps, so that the commit need not read them again. */
  private readonly verified = new Map<string, string>();

  constructor(private readonly options: OutputOptions) {}

  /** Gives the path to write in place of each output. Nothing is there yet. */
  async declare({ outputs: declared, force, inputs, data }: Declaration): Promise<string[]> {
    if (this.claims.length > 0) throw new Error("A job declares all its outputs in one call.");
    const { cwd, onWarning } = this.options;
    const outputs: Output[] = [];
    for (const output of declared) {
      const path = await followLinks(resolve(cwd, output.path));
      if (outputs.some((other) => isWithin(other.path, path) && isWithin(path, other.path))) {
        throw refusal("bad-output", path, "Two of the job's outputs name this file.", "Give each its own path.");
      }
      outputs.push({ ...output, path, force: force || output.force });
    }
    for (const output of outputs) {
      const { path, folder } = output;
      const written = folder?.isShared ? folder.files.map((name) => join(path, name)) : [path];
      await refuseInputs(written, inputs, { orHold: folder !== undefined });
      await refuseOtherKind(output);
    }
    for (const [index, output] of outputs.entries()) {
      await this.claim(output, basename(resolve(cwd, declared[index].path)) || "output").catch((error) =>
        Promise.reject(asInputError(error, output.path) ?? error),
      );
    }
    const warnings = await this.readBack(data);
    const needed: string[] = [];
    for (const claim of this.claims) {
      const { path, folder } = claim;
      const old = await this.oldFiles(claim);
      const going = old.map((name) => join(path, name));
      await refuseInputs(going, inputs);
      if (folder) warnings.push(...(await filesLoadedWith(path, folder, old)));
      const isInUse = going.length === 0 && folder && !folder.isShared && (await holdsAnything(path));
      if (!claim.force) needed.push(...(isInUse ? [path] : going));
    }
    await this.obtainConsent(needed);
    for (const warning of warnings) onWarning?.(warning);
    return this.claims.map(({ staged }) => staged);
  }

  /** A new empty folder. The cache's disk comes first, since the system's temporary folder is often memory. */
  async scratch(): Promise<string> {
    const within = async (parent: string): Promise<string> => {
      const place = beside(join(parent, "scratch"));
      const staging = await StagingFolder.create(place);
      this.scratches.push(staging);
      for (const { path, owner } of await stagingsAt(place)) if (owner === undefined) await removeStaging(path);
      const folder = join(staging.path, "new", "scratch");
      await mkdir(folder);
      return folder;
    };
    return within(this.options.cacheFolder).catch(() => within(tmpdir()));
  }

  /** Moves into place all that was written. If that cannot be done, nothing is replaced and the results are kept. */
  async commit(): Promise<void> {
    const written = await Promise.all(this.claims.map(async (claim) => ({ claim, fresh: await freshFiles(claim) })));
    const ready = written.filter(({ fresh }) => fresh.length > 0);
    if (ready.length === 0) return;
    try {
      const swaps: Swap[] = [];
      for (const { claim, fresh } of ready) {
        const { path: target, staged } = claim;
        await refuseOtherKind(claim);
        const old = await this.oldFiles(claim);
        const unasked = claim.force ? undefined : old.find((name) => !this.agreed.has(join(target, name)));
        if (unasked !== undefined) {
          const message = "This file appeared while the job ran, so it was not replaced.";
          throw refusal("output-exists", join(target, unasked), message, "");
        }
        for (const name of old) await copyAccess(join(target, name), join(staged, name));
        const isNew = ready.length === 1 && !(await entryAt(target));
        swaps.push({
          staging: claim.staging.path,
          target,
          staged,
          old,
          fresh: isNew ? [{ name: "", stamp: "" }] : fresh,
        });
      }
      await swapAll(swaps);
    } catch (error) {
      throw await this.keepResults(
        error,
        ready.map(({ claim }) => claim),
      );
    }
    for (const { claim, fresh } of ready) {
      const note = this.noteOf(claim);
      if (note) await writeNote(note, fresh);
    }
  }

  /** Removes the staging folders. Call it in every case, after `commit` too. */
  async discard(): Promise<void> {
    for (const { staging } of this.claims.toReversed()) {
      await ((await hasJournal(staging.path).catch(() => true)) ? staging.abandon() : staging.remove());
    }
    for (const staging of this.scratches) await staging.remove({ keepParents: true });
  }

  /** Users know an output by its own path, not by its staging path; and a failed write names no path at all. */
  async explain(failure: unknown): Promise<unknown> {
    const error = asInputError(failure) ?? failure;
    if (!(error instanceof InputError) || error.problem.code !== "file-system") return error;
    const places = [
      ...this.claims.map(({ staging, path }) => ({ staging: staging.path, shown: path })),
      ...this.scratches.map(({ path }) => ({ staging: path, shown: dirname(path) })),
    ];
    const { file } = error.problem.at;
    const isFull = file ? [] : await Promise.all(places.map(({ staging }) => isNearlyFull(staging)));
    const place = file
      ? places.find(({ staging }) => isWithin(staging, file))
      : (places[isFull.indexOf(true)] ?? places[0]);
    return place ? new InputError({ ...error.problem, at: { file: place.shown } }) : error;
  }

  /** `name` is the one that the user gave, whose extension may decide the format. */
  private async claim(output: Output, name: string): Promise<void> {
    const { path, folder } = output;
    // A folder that exists is never moved: it may be a mount point, or someone's working folder.
    const exists = folder && (await entryAt(path));
    // Announce first and look second: of two jobs that start together, at least one sees the other.
    const staging = await StagingFolder.create(exists ? inside(path) : beside(path));
    this.claims.push({ ...output, staging, staged: join(staging.path, "new", name) });
    for (const other of [...(await stagingsAt(beside(path))), ...(await stagingsAt(inside(path)))]) {
      if (other.path === staging.path) continue;
      if (other.owner !== undefined) {
        const message = `Another job (process ${other.owner}) is writing this output.`;
        throw refusal("output-busy", path, message, "Wait for it to end, or choose another path.");
      }
      const notice = await recover(other.path, path);
      if (notice) this.options.onWarning?.(notice);
    }
  }

  private noteOf({ path, folder }: Output): string | undefined {
    if (!folder || folder.files.includes(MANIFEST_NAME)) return undefined;
    return notePathOf(this.options.cacheFolder, path, folder.job);
  }

  /** The files that go, by their paths from the output: "" for the output itself. */
  private async oldFiles(output: Output): Promise<string[]> {
    const { path, folder } = output;
    if (!folder) return (await entryAt(path)) ? [""] : [];
    const note = this.noteOf(output);
    const written = await (note ? filesOfNote(note) : filesOfManifest(path, folder.job));
    for (const name of folder.identical ?? []) written.set(name, (file) => !this.verified.has(file));
    for (const [name, isAsWritten] of written) {
      written.set(name, async (file, entry) => {
        if (this.verified.get(file) !== stampOf(entry) && !(await isAsWritten(file, entry))) return false;
        this.verified.set(file, stampOf(entry));
        return true;
      });
    }
    return filesToReplace(path, folder, written);
  }

  private async obtainConsent(needed: string[]): Promise<void> {
    const { cwd, replace = [], confirmReplace } = this.options;
    for (const path of replace) this.agreed.add(await followLinks(resolve(cwd, path)));
    if (needed.every((path) => this.agreed.has(path))) return;
    if (!confirmReplace) {
      const file = this.claims.find(({ path }) => isWithin(path, needed[0]))?.path ?? needed[0];
      const names = needed.map((path) => (path !== file && isWithin(file, path) ? path.slice(file.length + 1) : path));
      const all = needed.some((path) => path !== file) ? ` These would be replaced: ${listOf(names)}.` : "";
      const action = { kind: "replace" as const, paths: needed };
      const fix = "Choose another path, or replace it.";
      throw refusal("output-exists", file, `The output exists already.${all}`, fix, action);
    }
    if (!(await confirmReplace(needed))) throw new CancelledError();
    for (const path of needed) this.agreed.add(path);
  }

  private async readBack(data: string | undefined): Promise<Problem[]> {
    if (data === undefined) return [];
    for (const { path, folder } of this.claims) {
      const paths = folder ? folder.files.map((name) => join(path, name)) : [path];
      if (!(await isReadAs(data, paths, this.options.cwd))) continue;
      const message = `The output lies inside the input ${data}, so the next job on that input may read it as more rows.`;
      const fix = "Write it elsewhere, or move it afterwards.";
      return [{ code: "output-in-input", severity: "warning", message, fix, at: { file: path } }];
    }
    return [];
  }

  /** Hours of work must not go for a file that is in the way, so each result moves to a free name near its place. */
  private async keepResults(failure: unknown, claims: Claim[]): Promise<unknown> {
    const { path: from, dest = from } = failure as { path?: string; dest?: string };
    const file = from && claims.some(({ staging }) => isWithin(staging.path, from)) ? dest : from;
    const cause = isHeld(failure)
      ? refusal("output-held", file ?? "", "Another program holds the file, so it was not replaced.", "")
      : asInputError(failure, file);
    if (!cause) return failure;
    for (const { staging } of claims) if (await hasJournal(staging.path)) return cause;
    const kept: string[] = [];
    for (const { path, staging, staged } of claims) {
      kept.push(await freePath(join(dirname(staging.path), basename(path)), "new"));
      await renamePatiently(staged, kept[kept.length - 1]);
    }
    const message = `${cause.message} The result is kept as ${kept.join(", ")}.`;
    const fix = isHeld(failure) ? "Close the file there, and move the result into its place." : "Move it into place.";
    return new InputError({ ...cause.problem, message, fix });
  }
}

/** What the job wrote, on the disk for good, in the order of the declaration. */
async function freshFiles({ staged, folder }: Claim): Promise<Swap["fresh"]> {
  const [names, declared] = [await filesAt(staged), folder?.files ?? [""]];
  const undeclared = names.find((name) => !declared.includes(name));
  if (undeclared !== undefined) throw new Error(`The job wrote ${join(staged, undeclared)}, which it did not declare.`);
  const fresh = declared.filter((name) => names.includes(name));
  await Promise.all(fresh.map((name) => flushFile(join(staged, name))));
  if (folder) await flushFolders(fresh.map((name) => dirname(join(staged, name))));
  const entries = await Promise.all(fresh.map((name) => entryAt(join(staged, name))));
  return entries.flatMap((entry, index) => (entry ? { name: fresh[index], stamp: stampOf(entry) } : []));
}

/** Only root may give a file away, and some disks have no modes. Neither is a reason to fail. */
async function copyAccess(from: string, to: string): Promise<void> {
  const old = await entryAt(from);
  if (!old) return;
  await chown(to, Number(old.uid), Number(old.gid))
    .catch(() => chown(to, -1, Number(old.gid)))
    .catch(() => {});
  await chmod(to, Number(old.mode) & 0o777).catch(() => {});
}

function isNearlyFull(folder: string): Promise<boolean> {
  return statfs(folder).then(
    ({ bavail, bsize }) => bavail * bsize < NEARLY_FULL_IN_BYTES,
    () => false,
  );
}
