// An output is written in a hidden folder beside its target and renamed into place, so no reader sees half of it.
import { createHash, randomUUID } from "node:crypto";
import { existsSync, readFileSync, type Stats } from "node:fs";
import { mkdir, readdir, realpath, rename, rm, rmdir, stat, utimes } from "node:fs/promises";
import { hostname } from "node:os";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { InputError } from "../contracts/errors";
import { makeFolder } from "./folders";
import { errorCode } from "./system-errors";

const HEARTBEAT_IN_MS = 5_000;
/** A process on another machine cannot be asked, so its staging folder counts as abandoned after this silence. */
const SILENCE_IN_MS = 60_000;

/**
 * What would be loaded with a new tokenizer or saved dataset and spoil it, so it goes when the folder is replaced.
 * Anything else in the old folder, such as a model's weights, moves over to the new one.
 */
const PART_OF_AN_OUTPUT =
  /^((added_tokens|special_tokens_map|chat_template|vocab|state|dataset_info|dataset_dict)\.json|chat_template\.jinja|additional_chat_templates|merges\.txt|tokenizer\.model|(data|cache)-[\w-]+\.arrow)$/;

const shortHash = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 10);

export interface StagingOptions {
  force: boolean;
  /** What the job reads, which no output may replace. */
  inputs: string[];
}

export class StagedOutput {
  /** Where the job writes. */
  readonly path: string;
  private readonly heartbeat: NodeJS.Timeout;
  /** The outermost folder that did not exist before. */
  private firstMade?: string;

  private constructor(
    readonly target: string,
    private readonly folder: string,
    private readonly isKept: boolean,
  ) {
    this.path = join(folder, "new", basename(target));
    this.heartbeat = setInterval(() => utimes(folder, new Date(), new Date()).catch(() => {}), HEARTBEAT_IN_MS).unref();
  }

  static async claim(absoluteTarget: string, options: StagingOptions): Promise<StagedOutput> {
    // Writing through a symbolic link replaces what it points to, as a shell's redirection would.
    const target = await realpath(absoluteTarget).catch(() => absoluteTarget);
    await refuseInputs(target, options.inputs);
    await refuseDevice(target);
    return StagedOutput.create(target, true, async ([rival]) => {
      if (rival) {
        const message = `Another job (process ${rival}) is writing this output.`;
        throw refusal("output-busy", target, message, "Wait for it to end, or choose another path.");
      }
      if (!options.force && (await holdsAnything(target))) {
        throw refusal("output-exists", target, "The output exists already.", "Choose another path, or pass --force.");
      }
    });
  }

  /** A folder for temporary files, which `commit` leaves alone. */
  static scratch(parent: string): Promise<StagedOutput> {
    return StagedOutput.create(join(parent, "scratch"), false, (_, output) => mkdir(output.path));
  }

  /** `finish` gets the ids of the other processes that stage this target now. */
  private static async create(
    target: string,
    isKept: boolean,
    finish: (rivals: number[], output: StagedOutput) => Promise<void>,
  ): Promise<StagedOutput> {
    const prefix = `.tokenloom-${shortHash(basename(target))}-`;
    const name = `${prefix}${shortHash(hostname())}-${process.pid}-${randomUUID().slice(0, 8)}`;
    const output = new StagedOutput(target, join(dirname(target), name), isKept);
    try {
      // Announce first and look second: of two jobs that start together, at least one sees the other.
      output.firstMade = await makeFolder(dirname(output.path));
      const rivals: number[] = [];
      for (const other of await readdir(dirname(target))) {
        if (other === name || !other.startsWith(prefix)) continue;
        const folder = join(dirname(target), other);
        const owner = await livingOwner(folder);
        if (owner === undefined) await removeStaging(folder, target);
        else rivals.push(owner);
      }
      await finish(rivals, output);
      return output;
    } catch (error) {
      await output.discard();
      throw error;
    }
  }

  /** Throws if `commit` would destroy something that is not an earlier output. */
  async verify(): Promise<void> {
    const [old, fresh] = await Promise.all([statOf(this.target), statOf(this.path)]);
    if (!old || !fresh) return;
    if (old.isDirectory() && !fresh.isDirectory() && (await holdsAnything(this.target))) {
      throw refusal("output-exists", this.target, "The output is a file, but this is a folder.", "Name a file.");
    }
  }

  /** Moves the output into place. A job that wrote nothing to its path changes nothing. */
  async commit(): Promise<void> {
    const [old, fresh] = await Promise.all([statOf(this.target), statOf(this.path)]);
    if (!fresh || !this.isKept) return;
    // A rename replaces only a file with a file. Otherwise the old one goes aside, where `discard` finds it again.
    if (old && (old.isDirectory() || fresh.isDirectory())) await rename(this.target, join(this.folder, "old"));
    await rename(this.path, this.target);
  }

  /** Removes the staging folder. Call it in every case, after `commit` too. */
  async discard(): Promise<void> {
    clearInterval(this.heartbeat);
    await removeStaging(this.folder, this.target);
    // A job that failed leaves no empty folders of its making. Removing one that holds anything fails.
    const { firstMade } = this;
    for (
      let folder = dirname(this.folder);
      this.isKept && firstMade && folder.startsWith(firstMade);
      folder = dirname(folder)
    ) {
      await rmdir(folder).catch(() => {});
    }
  }
}

const statOf = (path: string): Promise<Stats | undefined> => stat(path).catch(() => undefined);

function refusal(code: string, file: string, message: string, fix: string): InputError {
  return new InputError({ code, message, fix, at: { file } });
}

async function holdsAnything(path: string): Promise<boolean> {
  const stats = await statOf(path);
  return stats !== undefined && (!stats.isDirectory() || (await readdir(path)).length > 0);
}

async function refuseDevice(target: string): Promise<void> {
  const stats = await statOf(target);
  if (stats && !stats.isFile() && !stats.isDirectory()) {
    throw refusal("bad-output", target, "The output is a device or a pipe.", "Name a file or a folder.");
  }
}

async function refuseInputs(target: string, inputs: string[]): Promise<void> {
  if (!existsSync(target)) return;
  for (const input of inputs) {
    const way = relative(target, await realpath(input).catch(() => input));
    if (way.split(sep)[0] !== ".." && !isAbsolute(way)) {
      const message = way ? `The output would replace the input ${input}.` : "The output is also an input.";
      throw refusal("output-is-input", target, message, "Choose another path.");
    }
  }
}

async function livingOwner(folder: string): Promise<number | undefined> {
  const [, , host, pid] = basename(folder).split("-");
  const isRecent = Date.now() - ((await statOf(folder))?.mtimeMs ?? 0) < SILENCE_IN_MS;
  return isRecent && (host !== shortHash(hostname()) || isRunning(Number(pid))) ? Number(pid) : undefined;
}

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // A killed process that nobody has waited for still answers, as it may for long in a container.
    return !existsSync(`/proc/${pid}/stat`) || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

/** Undoes a swap that stopped between its two renames, and finishes one that got past them. */
async function removeStaging(folder: string, target: string): Promise<void> {
  const old = join(folder, "old");
  if (existsSync(old) && !existsSync(target)) await rename(old, target);
  if ((await statOf(old))?.isDirectory() && (await statOf(target))?.isDirectory()) {
    for (const name of await readdir(old)) {
      const isSplit = existsSync(join(old, name, "state.json")) && existsSync(join(old, "dataset_dict.json"));
      if (isSplit || PART_OF_AN_OUTPUT.test(name) || existsSync(join(target, name))) continue;
      await rename(join(old, name), join(target, name));
    }
  }
  if (existsSync(folder)) await rm(folder, { recursive: true, force: true, maxRetries: 3 });
}
