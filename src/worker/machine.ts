// How many workers the machine, or the container on it, has room for.
import { readFileSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { posix } from "node:path";

const BYTES_FOR_THE_JOB = 500e6;
const BYTES_PER_WORKER = 250e6;
/** One thread merges all results, and more workers than this only wait for it. */
const MOST_WORKERS = 32;
/** Desktop VS Code runs jobs in Electron, where all threads of a process share one heap of this size. */
const ELECTRON_HEAP_IN_BYTES = 2 ** 32;

export interface Machine {
  numCores: number;
  memoryInBytes: number;
  /** The text of a file under /proc or /sys, if it exists. */
  read(path: string): string | undefined;
}

export function defaultWorkers(machine: Machine = thisMachine()): number {
  const groups = controlGroups(machine);
  const limits = (folder: string, file: string): string[] =>
    groups.flatMap((group) => machine.read(posix.join("/sys/fs/cgroup", folder, group, file)) ?? []);
  const periods = limits("cpu", "cpu.cfs_period_us");
  const cores = [
    ...limits("", "cpu.max").map((text) => text.split(" ")),
    ...limits("cpu", "cpu.cfs_quota_us").map((quota, index) => [quota, periods[index]]),
  ].map(([quota, period]) => Math.ceil(Number(quota) / Number(period)));
  const memory = [...limits("", "memory.max"), ...limits("memory", "memory.limit_in_bytes")].map(Number);
  // "max" and -1 both mean no limit.
  const least = (values: number[]): number => Math.min(...values.filter((value) => value > 0));
  const byMemory = Math.floor((least([machine.memoryInBytes, ...memory]) - BYTES_FOR_THE_JOB) / BYTES_PER_WORKER);
  return Math.max(1, Math.min(least([machine.numCores, ...cores]), byMemory, MOST_WORKERS));
}

/** This process's control groups and all above them, since a limit may be set on any. */
function controlGroups(machine: Machine): string[] {
  const groups = new Set(["/"]);
  for (const [, path] of (machine.read("/proc/self/cgroup") ?? "").matchAll(/^[^:]*:[^:]*:(\/.*)$/gm)) {
    for (let group = path; group !== "/"; group = posix.dirname(group)) groups.add(group);
  }
  return [...groups];
}

function thisMachine(): Machine {
  return {
    numCores: availableParallelism(),
    memoryInBytes: process.versions.electron ? Math.min(totalmem(), ELECTRON_HEAP_IN_BYTES) : totalmem(),
    read(path) {
      try {
        return readFileSync(path, "utf8");
      } catch {
        return undefined;
      }
    },
  };
}
