import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { statsReport } from "../../../src/contracts/stats";
import { manyChunks } from "../../support/chat";
import { cli, cliJson } from "../../support/cli";
import { closeTo } from "../../support/close";
import { jsonl, packagedTokenizer, parseJsonl, repository, scratchFile, scratchFolder } from "../../support/files";
import goldens from "./goldens/reports.json";

const qwen = ["--tokenizer", packagedTokenizer("qwen3")];
const fixture = (name) => join(import.meta.dirname, "fixtures", name);
const sample = join(repository, "samples/chat.jsonl");
const marked = [...qwen, "--template", fixture("marked.jinja")];
const chat = (user, assistant) => ({
  messages: [
    { role: "user", content: user },
    { role: "assistant", content: assistant },
  ],
});

describe("against pandas and transformers", () => {
  test("the report has open-instruct's keys and the templated and trained lengths", async () => {
    const report = await cliJson(["stats", sample, ...marked]);
    expect(report).toMatchObject(closeTo({ ...goldens[0].open_instruct, ...goldens[0].templated }));
    expect(statsReport.parse(report)).toEqual(report);
  });

  test.each([
    [sample, goldens[0]],
    [fixture("completions.jsonl"), goldens[1]],
  ])("--data_path prints open-instruct's keys alone, in its order, and saves over a file", async (data, golden) => {
    const saved = scratchFile("report.json", "old");
    const { stdout, stderr } = await cli(["stats", "--data_path", data, "--save_path", saved, ...qwen]);
    expect(JSON.parse(stdout)).toEqual(closeTo(golden.open_instruct));
    expect(Object.keys(JSON.parse(stdout))).toEqual(Object.keys(golden.open_instruct));
    expect(stdout).toMatch(/^\{\n {4}"num_instances": \d+,\n.*\n {8}"count": \d+\.0,/);
    expect(`${readFileSync(saved, "utf8")}\n`).toBe(stdout);
    expect(stderr).toContain("tokenizer-qwen3");
  });
});

test.each(["right", "left", "drop"])(
  "rows left untrained by --overflow %s are those that render shows",
  async (overflow) => {
    const rows = [chat("a ".repeat(40), "b"), chat("a", "b ".repeat(40)), chat("a", "b")];
    rows.push({ messages: [...chat("a", "b").messages, { role: "user", content: "c ".repeat(40) }] });
    const data = scratchFile("rows.jsonl", jsonl(rows));
    const masks = parseJsonl((await cli(["render", data, ...marked, "--json"])).stdout).map(
      (row) => row.assistant_mask,
    );
    const keep = {
      right: (mask) => mask.slice(0, 20),
      left: (mask) => mask.slice(-20),
      drop: (mask) => (mask.length > 20 ? [] : mask),
    };
    const { at_max_length: cost } = await cliJson([
      "stats",
      data,
      ...marked,
      "--max-length",
      20,
      "--overflow",
      overflow,
    ]);
    expect(cost.num_rows_cut).toBe(3);
    expect(cost.num_rows_losing_all_trained).toBe(masks.filter((mask) => !keep[overflow](mask).includes(1)).length);
    expect(cost.num_rows_losing_all_trained).toBe(overflow === "drop" ? 3 : 1);
  },
);

test("one worker and many give the same bytes, with every skipped line in its place", async () => {
  const data = scratchFile("many.jsonl", manyChunks(24));
  const run = (workers) => cli(["stats", data, "--json", "--no-cache", "--workers", workers]);
  const [one, three, twelve] = [await run(1), await run(3), await run(12)];
  expect(three.stdout).toBe(one.stdout);
  expect(twelve.stdout).toBe(one.stdout);
  const report = JSON.parse(one.stdout);
  expect([report.num_instances, report.num_skipped]).toEqual([24 * 998, 24]);
  expect(report.problems.map(({ at }) => [at.line, at.row])).toEqual(
    Array.from({ length: 24 }, (_, part) => [part * 1000 + 999, (part + 1) * 999]),
  );
});

describe("bad input", () => {
  test("a broken line, a missing field and another shape are skipped with their lines, also on line 1", async () => {
    const text = `${jsonl([{ text: "other" }, chat("a", "b")])}{"messages": [\n${jsonl([{ messages: [{ content: "x" }] }, chat("c", "d")])}`;
    const data = scratchFile("rows.jsonl", text);
    const report = await cliJson(["stats", data]);
    expect([report.shape, report.num_instances, report.num_skipped]).toEqual(["messages", 2, 3]);
    expect(report.problems.map(({ at }) => at.line)).toEqual([1, 3, 4]);
    expect(report.top_100_longest_instances).toEqual([5, 2]);
    const strict = await cli(["stats", data, "--strict"]);
    expect([strict.code, strict.stdout]).toEqual([2, ""]);
    expect(strict.stderr).toContain("rows.jsonl:1");
    expect((await cli(["stats", "--data_path", data])).stderr).toContain("Skipped 3 rows");
  });

  test("a BOM, CRLF, blank lines and no last newline change no figure", async () => {
    const text = readFileSync(sample, "utf8");
    const messy = scratchFile("messy.jsonl", `\ufeff${text.trimEnd().replaceAll("\n", "\r\n\r\n")}`);
    expect(await cliJson(["stats", "--data_path", messy, ...qwen])).toEqual(closeTo(goldens[0].open_instruct));
  });

  test.each([
    ["", /empty/],
    [Buffer.from(Array.from({ length: 999 }, (_, index) => (index * 37) % 256)), /binary/i],
    ["version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", /LFS/],
    ['{"question": "a"}\n', /"question".*--map/],
    ['{"text": 1}\n', /No row can be used.*data.jsonl:1/],
  ])("an unusable file ends with its cause and no stack trace: %#", async (content, cause) => {
    const { code, stderr } = await cli(["stats", scratchFile("data.jsonl", content)]);
    expect(code).toBe(2);
    expect(stderr).toMatch(cause);
    expect(stderr).not.toMatch(/\n\s+at /);
  });

  test("rows that the template refuses keep their contents' figures and are reported", async () => {
    const template = scratchFile(
      "t.jinja",
      "{% for m in messages %}{{ raise_exception('No x') if m.content == 'x' else m.content }}{% endfor %}",
    );
    const report = await cliJson([
      "stats",
      scratchFile("r.jsonl", jsonl([chat("x", "b"), chat("a", "b")])),
      "--template",
      template,
    ]);
    expect(report).toMatchObject({ num_instances: 2, num_template_errors: 1, templated_lengths_summary: { count: 1 } });
    expect(report.problems[0]).toMatchObject({ message: expect.stringContaining("No x"), at: { line: 1 } });
  });

  test("a lone surrogate counts as U+FFFD, with a warning", async () => {
    const count = (text) => cliJson(["stats", scratchFile("r.jsonl", jsonl([{ text }])), "--no-template"]);
    const [lone, replaced] = [await count("a\ud800"), await count("a\ufffd")];
    expect(lone.total_tokens).toBe(replaced.total_tokens);
    expect([lone.problem_counts, replaced.problem_counts]).toEqual([{ "lone-surrogate": 1 }, {}]);
  });
});

test("big integer ids stay whole, and open-instruct's key flags name the columns", async () => {
  const data = scratchFile(
    "r.jsonl",
    `{"id": 12345678901234567890, "turns": ${JSON.stringify(chat("a", "b").messages)}}\n`,
  );
  expect((await cli(["stats", "--data_path", data, "--messages_key", "turns"])).stdout).toContain(
    "    12345678901234567890\n",
  );
});

test("--no-template leaves out the templated and trained lengths", async () => {
  const report = await cliJson(["stats", sample, "--no-template"]);
  expect(report.length_basis).toBe("content");
  expect(Object.keys(report).filter((key) => /^(templated|trained)_/.test(key))).toEqual([]);
});

test("the text form leads with the answer, and users' control characters do not reach the terminal", async () => {
  const input = jsonl([{ id: "\u001b[2Jx", ...chat("a ".repeat(50), "b") }, chat("a", "b")]);
  const { stdout } = await cli(["stats", "-", "--max-length", 20], { input });
  expect(stdout).toMatch(/^50% of rows are cut at 20 tokens, and 50% lose their whole answer\.\n/);
  expect(stdout).toContain("\\x1b[2Jx");
});

test("--out saves the report that --json prints, and a report of format 1 still opens", async () => {
  const out = join(scratchFolder(), "new folder", "報告.json");
  const report = await cliJson(["stats", sample, "--out", out]);
  expect(JSON.parse(readFileSync(out, "utf8"))).toEqual(report);
  const stored = JSON.parse(readFileSync(join(repository, "test/stored/report-v1.json"), "utf8"));
  expect(statsReport.parse(stored)).toEqual(stored);
});
