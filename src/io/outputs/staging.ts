// A job writes in a hidden folder on its output's disk. The folder's name also tells other jobs that the output is taken.
import { createHash, randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { mkdir, readdir, rm, rmdir, stat, utimes } from "node:fs/promises";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { makeFolder } from "../folders";
import { errorCode } from "../system-errors";

export const STAGING_PREFIX = ".tokenloom-";

const HEARTBEAT_IN_MS = 5_000;
/** A process on another machine cannot be asked, so its staging folder counts as abandoned after this silence. */
const SILENCE_IN_MS = 60_000;

const shortHash = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 10);

/** Where staging folders lie, and the output's name from there: "." for one inside the output's own folder. */
export interface Place {
  parent: string;
  name: string;
}

export const beside = (target: string): Place => ({ parent: dirname(target), name: basename(target) });
export const inside = (target: string): Place => ({ parent: target, name: "." });

export const prefixOf = (name: string): string => `${STAGING_PREFIX}${shortHash(name)}-`;

export class StagingFolder {
  private readonly heartbeat: NodeJS.Timeout;

  private constructor(
    readonly path: string,
    /** The outermost folder that did not exist before. */
    private readonly firstMade?: string,
  ) {
    this.heartbeat = setInterval(() => utimes(path, new Date(), new Date()).catch(() => {}), HEARTBEAT_IN_MS).unref();
  }

  static async create({ parent, name }: Place): Promise<StagingFolder> {
    const path = join(parent, `${prefixOf(name)}${shortHash(hostname())}-${process.pid}-${randomUUID().slice(0, 8)}`);
    const staging = new StagingFolder(path, await makeFolder(path));
    try {
      // The output may replace a private file, whose mode it gets only at the end.
      await mkdir(join(path, "new"), { mode: 0o700 });
      return staging;
    } catch (error) {
      await staging.remove();
      throw error;
    }
  }

  /** Also removes the folders that were made for it, unless they now hold something. */
  async remove({ keepParents = false } = {}): Promise<void> {
    clearInterval(this.heartbeat);
    await removeStaging(this.path);
    // On Windows, mkdir gives the long form of the path.
    const firstMade = keepParents ? undefined : this.firstMade?.replace(/^\\\\\?\\(?=\w:)/, "");
    for (let folder = dirname(this.path); firstMade && folder.startsWith(firstMade); folder = dirname(folder)) {
      await rmdir(folder).catch(() => {});
    }
  }

  /** Leaves the folder for the next run to recover, though this process lives on. */
  async abandon(): Promise<void> {
    clearInterval(this.heartbeat);
    await utimes(this.path, 0, 0).catch(() => {});
  }
}

/** What cannot be removed now, such as a file that a virus scanner holds, is left for the next run. */
export async function removeStaging(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true, maxRetries: 3 }).catch(() => utimes(path, 0, 0).catch(() => {}));
}

/** The staging folders of one output, each with the id of its process if that still runs. */
export async function stagingsAt({ parent, name }: Place): Promise<{ path: string; owner?: number }[]> {
  const names = (await readdir(parent).catch(() => [])).filter((entry) => entry.startsWith(prefixOf(name)));
  const paths = names.map((entry) => join(parent, entry));
  return Promise.all(paths.map(async (path) => ({ path, owner: await livingOwner(path) })));
}

async function livingOwner(folder: string): Promise<number | undefined> {
  const [, , host, pid] = basename(folder).split("-");
  const isRecent = Date.now() - ((await stat(folder).catch(() => undefined))?.mtimeMs ?? 0) < SILENCE_IN_MS;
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
