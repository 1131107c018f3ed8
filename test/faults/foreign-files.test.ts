import { cpSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { jobs as allJobs } from "../../src/contracts/jobs";
import { cli } from "../support/cli";
import { scratchFile, scratchFolder } from "../support/files";
import { contentsOf, writingJobs } from "./jobs.mjs";
import { seededRandom } from "./kills.mjs";

/** What people keep in the folders that they name as outputs. */
const FOREIGN = `
  added_tokens.json additional_chat_templates/tools.jinja cache-1a2b.arrow chat_template.jinja chat_template.json
  config.json data-00000-of-00001.arrow data-00001-of-00002.arrow dataset_dict.json dataset_info.json merges.txt
  model.safetensors special_tokens_map.json state.json tokenizer.json tokenizer.model tokenizer_config.json
  tokenloom-manifest.json vocab.json train/raw.jsonl train/state.json validation/raw.jsonl test/state.json
  prepared_dataset/notes.txt prepared_tokenizer/vocab.json validation.jsonl pairs.validation.jsonl METADATA .git/HEAD`
  .trim()
  .split(/\s+/);

const jobs = writingJobs(scratchFolder(), 1);
jobs["tokenize with a split"] = [...jobs.tokenize.slice(0, -2), "--validation", "0.2", "--out", "tokens"];
const random = seededRandom(20261226);

test("every job that takes --force is among those that are tried", () => {
  const tried = Object.values(jobs).map(([name]) => name);
  const writing = allJobs.filter(({ options }) => "force" in options.shape).map(({ name }) => name);
  expect(writing.filter((name) => !tried.includes(name))).toEqual([]);
});

test.each(Object.entries(jobs))("%s changes no foreign file, with --force or without", async (job, args) => {
  const clean = scratchFolder();
  expect((await cli(args, { cwd: clean })).code).toBe(0);
  const written = Object.entries(contentsOf(clean)).filter(([, hash]) => hash !== "folder");
  const out = args[args.findIndex((arg) => /^--(out|extract|write-modelfile)$/.test(arg)) + 1];
  const isFolder = statSync(join(clean, out)).isDirectory();
  const root = isFolder ? out : ".";
  const isInTheWay = (name) => existsSync(join(clean, dirname(name) === root ? name : dirname(name)));
  const free = FOREIGN.map((name) => join(root, name)).filter((name) => !existsSync(join(clean, name)));
  const taken = written.map(([name]) => name);
  const some = (names) => names.filter(() => random() < 0.7);
  const oneOf = (names) => names[Math.floor(random() * names.length)];

  async function attempt(foreign, flags, { afterEarlierRun = false } = {}) {
    const cwd = scratchFolder();
    if (afterEarlierRun) cpSync(clean, cwd, { recursive: true });
    for (const name of foreign) scratchFile(name, `mine: ${name}`, cwd);
    const before = contentsOf(cwd, { hidden: true });
    const { code, stderr } = await cli([...args, ...flags], { cwd });
    for (const name of foreign) expect(readFileSync(join(cwd, name), "utf8"), stderr).toBe(`mine: ${name}`);
    // V8 stores a number in a part by how the running code happens to hold it, so a part's bytes may differ.
    const expected = written.map(([name, hash]) => [name, job === "part" ? expect.any(String) : hash]);
    if (code === 0) expect(contentsOf(cwd)).toMatchObject(Object.fromEntries(expected));
    else expect([code, contentsOf(cwd, { hidden: true })], stderr).toEqual([2, before]);
    return { code, stderr };
  }

  expect((await attempt([...some(free), oneOf(taken)], [])).code).toBe(2);
  expect(await attempt(some(free), ["--force"], { afterEarlierRun: true })).toMatchObject({ code: 0 });
  if (!isFolder) return;
  const harmless = free.filter((name) => !isInTheWay(name));
  expect(await attempt(harmless, ["--force"])).toMatchObject({ code: 0 });
  for (const afterEarlierRun of [false, true]) {
    const collision = oneOf(taken.filter((name) => !afterEarlierRun || !name.endsWith("manifest.json")));
    const { code, stderr } = await attempt([...some(harmless), collision], ["--force"], { afterEarlierRun });
    expect([code, stderr]).toEqual([2, expect.stringContaining(collision)]);
  }
});

test("an extraction replaces that of another bundle, and a file with other bytes only then", async () => {
  const cwd = scratchFolder();
  await cli([...jobs.bundle, "--stop-token", "<pad>"], { cwd });
  const other = ["inspect", "model.litertlm", "--extract", "parts", "--force"];
  await cli(jobs.inspect, { cwd });
  const first = contentsOf(join(cwd, "parts"));
  expect((await cli(other, { cwd })).code).toBeLessThan(2);
  expect(contentsOf(join(cwd, "parts"))).not.toEqual(first);
  rmSync(join(process.env.TOKENLOOM_CACHE, "outputs"), { recursive: true });
  writeFileSync(join(cwd, "parts/notes"), "");
  expect((await cli([...jobs.inspect, "--force"], { cwd })).stderr).toContain("in the output's way");
});
