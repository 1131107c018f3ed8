import { spawnSync } from "node:child_process";
import { appendFileSync, readdirSync, rmSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { processTree } from "../../bench/measure.mjs";
import { renderJob } from "../../src/contracts/render";
import { areCurrent } from "../../src/io/file-stamps";
import { runJob } from "../../src/runner/run";
import { WarmProcess } from "../../src/runner/warm";
import { chatRows, manyChunks } from "../support/chat";
import { cli } from "../support/cli";
import { jsonl, scratchFile, scratchFolder } from "../support/files";
import { cliPath, contentsOf, writingJobs } from "./jobs.mjs";
import { allEnded, killAtRandom, seededRandom, start, until } from "./kills.mjs";

describe.runIf(process.platform === "linux")("each job that writes", () => {
  const folder = scratchFolder();
  const jobs = process.platform === "linux" ? Object.entries(writingJobs(folder, 10)) : [];
  const random = seededRandom(20261225);

  test.each(jobs)("%s leaves its earlier output whole when it is killed", async (name, args) => {
    expect(await killAtRandom({ name, args, folder, numKills: 2, random })).toBeGreaterThan(0);
  });

  // A Modelfile is smaller than the limit.
  test.each(jobs.filter(([name]) => name !== "check-model"))(
    "%s says so when a write fails for want of room, and leaves nothing",
    (_, args) => {
      const cwd = scratchFolder();
      const limited = ["-c", 'ulimit -f 2 && exec "$@"', "sh", process.execPath, cliPath, ...args];
      const { status, stderr } = spawnSync("sh", limited, { cwd, encoding: "utf8" });
      expect(stderr).toMatch(/^error: .*larger than this disk or process allows/m);
      expect([status, contentsOf(cwd, { hidden: true })]).toEqual([2, {}]);
    },
  );
});

describe.runIf(process.platform === "linux")("a job that waits for more input", () => {
  async function waiting() {
    const cwd = scratchFolder();
    const job = start(["convert", "-", "--out", "out.jsonl"], cwd);
    job.parent.stdin.on("error", () => {}).write(manyChunks(6));
    await until(() => readdirSync(cwd).length > 0, "the staging folder");
    return { ...job, cwd, processes: processTree(job.parent.pid) };
  }

  test("ends with 130 and no output on Ctrl+C", async () => {
    const { parent, ended, cwd, processes } = await waiting();
    parent.kill("SIGINT");
    expect([(await ended).code, readdirSync(cwd)]).toEqual([130, []]);
    await allEnded(processes);
  });

  test("ends with its parent", async () => {
    const { parent, cwd, processes } = await waiting();
    parent.kill("SIGKILL");
    await allEnded(processes);
    expect(contentsOf(cwd)).toEqual({});
  });

  test("keeps a second job off its output, and then finishes", async () => {
    const { parent, ended, cwd } = await waiting();
    const second = await cli(["convert", scratchFile("r.jsonl", jsonl(chatRows(1))), "--out", "out.jsonl", "--force"], {
      cwd,
    });
    expect(second.stderr).toContain(`Another job (process ${parent.pid}) is writing this output.`);
    parent.stdin.end();
    expect([(await ended).code, readdirSync(cwd)]).toEqual([0, ["out.jsonl"]]);
  });
});

test.each([
  ["changed", (data) => appendFileSync(data, "\n")],
  ["vanished", (data) => rmSync(data, { force: true })],
])("an input that %s under a job is an error", async (what, harm) => {
  const data = scratchFile("rows.jsonl", jsonl(chatRows(5)));
  await expect(runJob(renderJob, { data }, { onLines: () => harm(data) })).rejects.toThrow(`The file ${what} while`);
});

test("the caller learns what a job read, and so when its result is stale", async () => {
  const data = scratchFile("rows.jsonl", jsonl(chatRows(2)));
  const onInputs = vi.fn();
  await runJob(renderJob, { data }, { onInputs });
  const [[stamps]] = onInputs.mock.calls;
  expect(areCurrent(stamps)).toBe(true);
  appendFileSync(data, "\n");
  expect(areCurrent(stamps)).toBe(false);
});

test("a warm process stops a job at its deadline, and runs the next", async () => {
  const warm = new WarmProcess();
  const data = scratchFile("rows.jsonl", jsonl(chatRows(2)));
  const stuck = warm.run(renderJob, { data }, { deadlineInMs: 500, onLines: () => new Promise(() => {}) });
  const next = warm.run(renderJob, { data });
  await expect(stuck).rejects.toMatchObject({ problem: { code: "deadline" } });
  expect((await next).num_instances).toBe(2);
  warm.dispose();
});
