// Starts the pool's threads. The first one starts while the job's code and tokenizer still load.
import { existsSync, statSync } from "node:fs";
import { Worker } from "node:worker_threads";
import { defaultWorkers } from "./machine";

/** A thread takes about as long to start as this much data takes to do. */
export const BYTES_PER_THREAD = 6e6;

let early: Worker | undefined;

function newThread(likelyTask?: string): Worker {
  return new Worker(new URL("lane.thread.mjs", import.meta.url), { workerData: likelyTask });
}

export function startThread(): Worker {
  const thread = early ?? newThread();
  early = undefined;
  return thread;
}

/** Only where the job has a task of its name and a large local file. Gives what ends the thread if nothing took it. */
export function startThreadEarly(job: string, { data, dataPath, workers }: Record<string, unknown>): () => void {
  const hasTask = existsSync(new URL(`${job}.task.mjs`, import.meta.url));
  if (hasTask && sizeOf(data ?? dataPath) >= BYTES_PER_THREAD && (workers ?? defaultWorkers()) !== 1) {
    early = newThread(job);
  }
  return () => {
    void early?.terminate();
    early = undefined;
  };
}

function sizeOf(path: unknown): number {
  try {
    return statSync(path as string).size;
  } catch {
    return 0;
  }
}
