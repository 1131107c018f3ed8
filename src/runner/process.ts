import { type ChildProcess, fork } from "node:child_process";
import { join } from "node:path";
import type { FromJob, ToJob } from "../contracts/process";
import { distFolder } from "./environment";

/** glibc would learn to keep freed blocks of up to 32 MB, which is the size of a page of images. */
const ALLOCATOR = { MALLOC_MMAP_THRESHOLD_: String(8 << 20), MALLOC_TRIM_THRESHOLD_: String(16 << 20) };

const STDERR_KEPT = 4000;

export interface ProcessOptions {
  /** Relative paths in a job's options start here. */
  cwd?: string;
  /** Whether the job may read this process's standard input. */
  stdin?: boolean;
  /** Whether it is kept for further jobs. */
  isWarm?: boolean;
}

/** A child process that runs jobs, one at a time. It ends when this process does. */
export class JobProcess {
  readonly cwd: string;
  readonly isWarm: boolean;
  alive = true;
  onMessage?: (message: FromJob) => void;
  private readonly child: ChildProcess;
  private readonly ended: Promise<void>;
  private howItEnded?: string;
  private endListener?: (how: string) => void;

  constructor({ cwd = process.cwd(), stdin = false, isWarm = false }: ProcessOptions = {}) {
    this.cwd = cwd;
    this.isWarm = isWarm;
    // Node takes 50 ms to load extra certificates at start. The job loads them itself, if it comes to use the network.
    const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;
    this.child = fork(join(distFolder, "jobs", "child.js"), {
      cwd,
      // In desktop VS Code the executable is Electron, and the host's own flags (--inspect) must not be inherited.
      env: { ...ALLOCATOR, ...env, ELECTRON_RUN_AS_NODE: "1" },
      execArgv: [],
      serialization: "advanced",
      stdio: [stdin ? "inherit" : "ignore", "ignore", "pipe", "ipc"],
    });
    let stderr = "";
    this.child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-STDERR_KEPT);
    });
    this.child.on("message", (message: FromJob) => this.onMessage?.(message));
    this.ended = new Promise<string>((resolve) => {
      this.child.on("error", (error) => resolve(`could not start (${error.message})`));
      this.child.on("close", (code, signal) => {
        if (/out of memory|allocation failed/i.test(stderr)) resolve("ran out of memory");
        else resolve(signal ? `was ended by ${signal}` : `ended with code ${code}. ${stderr}`.trim());
      });
    }).then((how) => {
      this.alive = false;
      this.howItEnded = how;
      this.endListener?.(how);
    });
  }

  /** Sets the one listener that learns, in words, how the process ended. */
  onEnd(listener: (how: string) => void): void {
    this.endListener = listener;
    if (this.howItEnded !== undefined) listener(this.howItEnded);
  }

  send(message: ToJob): void {
    // A closed channel is reported through `onEnd`.
    if (this.child.connected) this.child.send(message, () => {});
  }

  async kill(): Promise<void> {
    this.alive = false;
    this.child.kill("SIGKILL");
    await this.ended;
  }
}
