// Kills jobs at seeded random moments, and looks at what is left. It needs Linux's /proc to find their processes.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { processTree } from "../../bench/measure.mjs";
import { cliPath, contentsOf } from "./jobs.mjs";

const VICTIMS = ["child", "parent", "both"];

export function start(args, cwd, env) {
  const parent = spawn(process.execPath, [cliPath, ...args], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["pipe", "ignore", "pipe"],
  });
  let stderr = "";
  parent.stderr.on("data", (text) => {
    stderr += text;
  });
  return { parent, ended: once(parent, "close").then(([code]) => ({ code, stderr })) };
}

function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export async function until(condition, what) {
  for (let tries = 0; !condition(); tries++) {
    assert.ok(tries < 6000, `Waited in vain for ${what}.`);
    await sleep(10);
  }
}

export const allEnded = (pids) => until(() => !pids.some(isRunning), "an orphan process to end");

/** Gives how many of the kills met a running job. It throws when one lost or damaged anything. */
export async function killAtRandom({ name, args, folder, numKills, random, env }) {
  const cwd = join(folder, `kills-${name}`);
  mkdirSync(cwd);
  const finish = async () => {
    const { code, stderr } = await start([...args, "--force"], cwd, env).ended;
    assert.equal(code, 0, `${name}: ${stderr}`);
    return contentsOf(cwd, { hidden: true });
  };
  const begun = performance.now();
  const whole = await finish();
  const durationInMs = performance.now() - begun;
  let numHits = 0;
  for (let tries = 0; numHits < numKills && tries < 5 * numKills; tries++) {
    const victim = VICTIMS[Math.floor(random() * VICTIMS.length)];
    const { parent, ended } = start([...args, "--force", "--no-cache"], cwd, env);
    await Promise.race([sleep(random() * durationInMs), ended]);
    const [, ...children] = processTree(parent.pid);
    if (children.length > 0 && existsSync(`/proc/${children[0]}`)) {
      if (victim !== "child") parent.kill("SIGKILL");
      if (victim !== "parent") kill(children[0]);
    }
    const { code, stderr } = await ended;
    await allEnded(children);
    if (code !== 0) numHits++;
    if (code !== 0 && code !== null) assert.match(stderr, /^error: The job's process was ended by SIGKILL/m, name);
    // Between the renames of one job, files are set aside. The next run puts them back, and the last line proves it.
    for (const [path, hash] of Object.entries(contentsOf(cwd))) assert.equal(hash, whole[path], `${name}: ${path}`);
    const lost = Object.keys(whole).filter((path) => !existsSync(join(cwd, path)));
    const setAside = Object.keys(contentsOf(cwd, { hidden: true })).some((path) =>
      /\.tokenloom-[^/]*\/old$/.test(path),
    );
    assert.ok(lost.length === 0 || setAside, `${name} lost ${lost}`);
  }
  assert.deepEqual(await finish(), whole, `${name}: the run after the kills left something else`);
  return numHits;
}

function kill(pid) {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has just ended by itself.
  }
}

export function seededRandom(seed) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}
