// 200 kills at random moments and, where this user may mount one, a really full and a read-only disk.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { contentsOf, writingJobs } from "../../test/faults/jobs.mjs";
import { killAtRandom, seededRandom, start } from "../../test/faults/kills.mjs";

const NUM_KILLS = 200;

export default async function (bench) {
  const jobs = Object.entries(writingJobs(bench.scratch, 40));
  const numKills = bench.quick ? 1 : Math.ceil(NUM_KILLS / jobs.length);
  const random = seededRandom(1);
  const rows = [];
  for (const [name, args] of jobs) {
    const numHits = await killAtRandom({ name, args, folder: bench.scratch, numKills, random, env: bench.env });
    rows.push([name, numHits, await onBadDisks(bench, name, args)]);
  }
  bench.table(
    "Faults: nothing was lost or damaged",
    ["job", "kills that met it running", "full and read-only disk"],
    rows,
  );
}

async function onBadDisks(bench, name, args) {
  const disk = join(bench.scratch, `disk-${name}`);
  mkdirSync(disk);
  if (spawnSync("mount", ["-t", "tmpfs", "-o", "size=32m", "tmpfs", disk]).status !== 0)
    return "not tried: cannot mount";
  try {
    const run = () => start([...args, "--force"], disk, bench.env).ended;
    assert.equal((await run()).code, 0);
    const whole = contentsOf(disk, { hidden: true });
    const refuses = async (cause, undo) => {
      const { code, stderr } = await run();
      undo();
      assert.match(stderr, cause, name);
      assert.deepEqual([code, contentsOf(disk, { hidden: true })], [2, whole], name);
    };
    assert.throws(() => writeFileSync(join(disk, "filler"), Buffer.alloc(33 << 20)), /ENOSPC/);
    await refuses(/^error: .*The disk is full/m, () => rmSync(join(disk, "filler")));
    execFileSync("mount", ["-o", "remount,ro", disk]);
    await refuses(/^error: .*The disk is read-only/m, () => {});
    return "a clear message";
  } finally {
    execFileSync("umount", [disk]);
  }
}
