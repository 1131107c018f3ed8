// The messages between the runner and a job's process.
import type { Progress } from "./job";
import type { NetworkSettings } from "./network";
import type { Declaration } from "./outputs";
import type { Problem } from "./problem";

/** All that a job learns from the machine's settings. The parent decides it, and nothing in it is ever logged. */
export interface JobEnvironment {
  cacheFolder: string;
  /** Where the build puts WebAssembly and the built-in tokenizer. */
  assetsFolder: string;
  hub: {
    endpoint: string;
    /** The Hub's standard cache, which Python's libraries share. */
    cacheFolder: string;
    offline: boolean;
    token?: string;
    /** HF_HUB_DISABLE_IMPLICIT_TOKEN forbids sending a token. */
    withholdsToken?: boolean;
  };
  network: NetworkSettings;
  /** Folders that may hold a trainer's package: the active environments, and the installations on the PATH. */
  python: { active: string[]; onPath: string[] };
  /** The key of a generation server. */
  apiKey?: string;
}

export type ToJob =
  | {
      type: "run";
      job: string;
      options: unknown;
      environment: JobEnvironment;
      wantsPartials?: boolean;
      /** For a job whose contract has workers: its inputs, so that a thread can start before its code has loaded. */
      pool?: { inputs: string[]; workers?: number };
    }
  | { type: "cancel" }
  | { type: "reply"; id: number; paths: string[] };

export type FromJob =
  | { type: "progress"; progress: Progress }
  | { type: "partial"; result: unknown }
  | { type: "warning"; problem: Problem }
  | { type: "outputs"; id: number; declaration: Declaration }
  | { type: "scratch"; id: number }
  | { type: "lines"; id: number; lines: string }
  | { type: "done"; result: unknown; inputs: Record<string, string> }
  | { type: "refused"; problem: Problem }
  | { type: "failed"; message: string; stack?: string };
