// Wall time and peak memory of a command with every process that it starts. Memory needs Linux's /proc.
import { spawn } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

const SAMPLE_INTERVAL_IN_MS = 25;

export function processTree(pid) {
  try {
    const children = readdirSync(`/proc/${pid}/task`).flatMap((task) =>
      readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" ").filter(Boolean),
    );
    return [pid, ...children.map(Number).flatMap(processTree)];
  } catch {
    return [pid];
  }
}

/** Memory that the processes hold themselves, without mapped files, which the kernel can take back. */
export function memoryInMB(pids) {
  let kilobytes = 0;
  for (const pid of pids) {
    try {
      const status = readFileSync(`/proc/${pid}/status`, "utf8");
      for (const [, amount] of status.matchAll(/^Rss(?:Anon|Shmem):\s*(\d+)/gm)) kilobytes += Number(amount);
    } catch {
      // The process has just ended.
    }
  }
  return (kilobytes * 1024) / 1e6;
}

export function measure([file, ...args], { env, cwd, keepOutput = true, exitCodes = [0] } = {}) {
  return new Promise((resolve, reject) => {
    const start = performance.now();
    const stdio = ["ignore", keepOutput ? "pipe" : "ignore", "pipe"];
    const child = spawn(file, args.map(String), { cwd, env: { ...process.env, ...env }, stdio });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name]?.setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    let peakInMB = 0;
    const sampler = setInterval(() => {
      peakInMB = Math.max(peakInMB, memoryInMB(processTree(child.pid)));
    }, SAMPLE_INTERVAL_IN_MS);
    child.on("error", reject).on("close", (code) => {
      clearInterval(sampler);
      if (exitCodes.includes(code)) resolve({ seconds: (performance.now() - start) / 1000, peakInMB, ...output });
      else reject(new Error(`${[file, ...args].join(" ")} exited with ${code}:\n${output.stderr.slice(-3000)}`));
    });
  });
}
