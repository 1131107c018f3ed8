import { expect, test } from "vitest";
import { defaultWorkers } from "../../src/worker/machine";

const workers = (files, numCores = 16) =>
  defaultWorkers({ numCores, memoryInBytes: 64e9, read: (path) => files[path] });

test("a container's CPU quota sets the number of workers, in either version of control groups", () => {
  expect(workers({})).toBe(16);
  expect(workers({ "/sys/fs/cgroup/cpu.max": "max 100000\n" })).toBe(16);
  expect(workers({ "/sys/fs/cgroup/cpu.max": "250000 100000\n" })).toBe(3);
  const quota = (text) => ({
    "/sys/fs/cgroup/cpu/cpu.cfs_quota_us": text,
    "/sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
  });
  expect([workers(quota("400000\n")), workers(quota("-1\n"))]).toEqual([4, 16]);
});

test("a memory limit on a group above this process counts too, and one worker always remains", () => {
  const limit = (bytes) => ({ "/proc/self/cgroup": "0::/job/step\n", "/sys/fs/cgroup/job/memory.max": `${bytes}\n` });
  expect([workers(limit(2e9)), workers(limit(1e8)), workers(limit("max"))]).toEqual([6, 1, 16]);
});

test("a machine with 128 cores does not start 128 workers", () => {
  expect(workers({}, 128)).toBe(32);
});
