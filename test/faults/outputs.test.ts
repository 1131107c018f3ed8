import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { convertJob } from "../../src/contracts/datasets";
import { runJob } from "../../src/runner/run";
import { cli, cliJson, cliPath } from "../support/cli";
import { repository, scratchFile, scratchFolder } from "../support/files";
import { contentsOf } from "./jobs.mjs";

const [chat, corpus, comparisons] = ["chat", "corpus", "comparisons"].map((name) =>
  join(repository, `samples/${name}.jsonl`),
);

test("the user's own train folder is refused by name", async () => {
  const cwd = scratchFolder();
  const raw = scratchFile("data/train/raw.jsonl", "mine", cwd);
  const { code, stderr } = await cli(["tokenize", chat, "--out", "data", "--validation", "0.1", "--force"], { cwd });
  expect([code, stderr, readFileSync(raw, "utf8")]).toEqual([2, expect.stringContaining(raw), "mine"]);
});

describe("the folders of the first release", () => {
  const copyOf = (name) => {
    const out = join(scratchFolder(), name);
    cpSync(join(repository, "test/stored/outputs-v1", name), out, { recursive: true });
    return out;
  };

  test.each([
    ["tokenize", chat, [], ["data-00000-of-00001.arrow", "dataset_info.json", "state.json"]],
    ["train-tokenizer", corpus, ["--vocab-size", "300"], ["tokenizer.json", "tokenizer_config.json"]],
    ["prepare", corpus, ["--vocab-size", "300"], ["prepared_dataset", "prepared_tokenizer"]],
  ])("count as an earlier run of %s", async (job, data, flags, names) => {
    const out = copyOf(job);
    await cliJson([job, data, ...flags, "--out", out, "--force"]);
    expect(readdirSync(out).sort()).toEqual([...names, "tokenloom-manifest.json"].sort());
    expect(Object.keys(contentsOf(out)).join()).not.toContain("chat_template");
  });

  test("stay whole under another job", async () => {
    const out = copyOf("tokenize");
    const before = contentsOf(out);
    const { code } = await cli(["train-tokenizer", corpus, "--vocab-size", "300", "--out", out, "--force"]);
    expect([code, contentsOf(out, { hidden: true })]).toEqual([2, before]);
  });
});

test("pairs takes --validation, and warns of a split that a later run leaves behind", async () => {
  const cwd = scratchFolder();
  const command = ["pairs", comparisons, "--out", "train.jsonl", "--force"];
  const { outputs } = await cliJson([...command, "--validation", "0.3"], { cwd });
  expect(outputs.map(({ split }) => split)).toEqual(["train", "validation"]);
  expect((await cli(command, { cwd })).stderr).toMatch(/^warning: validation\.jsonl: This run sets no rows apart/);
});

test("a part is done again after an edit that keeps the data's size and time", async () => {
  // The edit lies past the rows that name a dataset.
  const rows = (last) => `${'{"text":"a"}\n'.repeat(2000)}{"text":"${last}"}\n`;
  const data = scratchFile("rows.jsonl", "");
  const command = ["tokenize", data, "--shard", "0/1", "--out", `${data}.part`, "--force"];
  for (const last of ["b", "c"]) {
    writeFileSync(data, rows(last));
    utimesSync(data, 1000, 1000);
    expect((await cliJson(command)).reused).toBe(false);
  }
  expect((await cliJson(command)).reused).toBe(true);
});

test("the working folder can be the output", async () => {
  const cwd = scratchFolder();
  await cliJson(["tokenize", chat, "--out", "."], { cwd });
  expect(readdirSync(cwd)).toContain("state.json");
});

test("an output inside the input folder gets a warning", async () => {
  const cwd = scratchFolder();
  scratchFile("in/a.jsonl", readFileSync(chat), cwd);
  const { code, stderr } = await cli(["convert", "in", "--out", "in/all.jsonl"], { cwd });
  expect([code, stderr]).toEqual([0, expect.stringContaining("lies inside the input in")]);
});

test("a cancel ends a job whose question is still open", async () => {
  const out = scratchFile("out.jsonl", "mine");
  const cancel = new AbortController();
  const confirmReplace = () => new Promise(() => cancel.abort());
  await expect(runJob(convertJob, { data: chat, out }, { confirmReplace, signal: cancel.signal })).rejects.toThrow(
    "cancelled",
  );
  expect(readdirSync(join(out, ".."))).toEqual(["out.jsonl"]);
});

/** Runs a script in which `tokenloom` is a command. */
function shell(script, cwd, prefix = []) {
  const whole = `tokenloom() { "${process.execPath}" "${cliPath}" "$@"; }; set -o pipefail; ${script}`;
  const [program, ...args] = [...prefix, "bash", "-c", whole];
  return spawnSync(program, args, { cwd, encoding: "utf8" });
}

describe.runIf(process.platform === "linux")("standard output", () => {
  test("that is closed early keeps the exit code", () => {
    const bad = scratchFile("bad.jsonl", `{"text":"fine"}\n${"{broken\n".repeat(1000)}`);
    expect(shell(`tokenloom check "${bad}" --json | head -c 100`).status).toBe(1);
    expect(shell(`tokenloom check "${bad}" 2>&1 | true`).status).toBe(1);
    expect(shell(`tokenloom check "${bad}.missing" 2>&1 | true`).status).toBe(2);
    expect(shell(`tokenloom render "${chat}" --json | true`)).toMatchObject({ status: 0 });
  });

  test("that is closed early costs no output", () => {
    const cwd = scratchFolder();
    expect(shell(`tokenloom stats --data_path "${chat}" --save_path saved.json | true`, cwd).status).toBe(0);
    expect(statSync(join(cwd, "saved.json")).size).toBeGreaterThan(0);
  });

  test.each([
    ["is full", `tokenloom stats "${chat}" --json >/dev/full`],
    ["takes only a part", `ulimit -f 1; tokenloom stats "${chat}" --json >out`],
  ])("that %s is named, with exit code 2", (_, script) => {
    const { status, stderr } = shell(script, scratchFolder());
    expect([status, stderr]).toEqual([2, expect.stringMatching(/^error: standard output: /m)]);
  });
});

// Mounts need a user namespace, which some containers forbid.
const UNSHARE = ["unshare", "--map-root-user", "--mount"];
const canMount = process.platform === "linux" && shell("mount -t tmpfs none .", scratchFolder(), UNSHARE).status === 0;

describe.runIf(canMount)("a mounted disk", () => {
  function onDisk(size, script) {
    const cwd = scratchFolder();
    mkdirSync(join(cwd, "disk"));
    return shell(`mount -t tmpfs -o size=${size} none disk && ${script}`, cwd, UNSHARE);
  }

  test("can be the output, and be written again", () => {
    const command = `tokenloom tokenize "${chat}" --out disk >/dev/null`;
    const { stdout } = onDisk("8m", `${command} && ${command} --validation 0.1 --force && ls -A disk`);
    expect(stdout.trim().split("\n")).toEqual(["dataset_dict.json", "tokenloom-manifest.json", "train", "validation"]);
  });

  test.each([
    ["output", `tokenloom clean "${chat}" --out disk/clean.jsonl`, "disk/clean.jsonl"],
    [
      "second output",
      `tokenloom clean "${chat}" --max-length 8 --out a.jsonl --dropped-out disk/b.jsonl`,
      "disk/b.jsonl",
    ],
  ])("that is full is named as the %s", (_, script, file) => {
    const { status, stderr } = onDisk("4k", `head -c 4096 /dev/zero >disk/filler; ${script}`);
    expect([status, stderr]).toEqual([2, expect.stringContaining(`${file}: The disk is full.`)]);
  });
});
