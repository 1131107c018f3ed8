import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { A, chat, smallTokenizer, U } from "../../core/checks/support";
import { cli, cliJson } from "../../support/cli";
import { jsonl, readJsonl, repository, scratchFile, scratchFolder } from "../../support/files";

const faulty = join(repository, "samples/faulty.jsonl");
const plain = chat(U("q"), A("a"));
const QUESTION = "How many legs do three spiders and four beetles have in all?";

describe("check", () => {
  it("lists the sample's faults by line, and exits with 1", async () => {
    const { code, stdout } = await cli(["check", faulty, "--json"]);
    const { problems, num_instances, num_skipped, num_errors } = JSON.parse(stdout);
    expect([code, num_instances, num_skipped, num_errors]).toEqual([1, 11, 1, 4]);
    expect(problems.map(({ code, at }) => `${at.line} ${code}`)).toEqual([
      "2 unknown-role",
      "3 empty-assistant-turn",
      "4 duplicate",
      "5 mojibake",
      "6 no-assistant-turn",
      "7 special-token-in-content",
      "8 invalid-json",
      "10 near-duplicate",
      "11 bad-tool-call",
    ]);
  });

  it("exits with 0 when the errors are turned off, and refuses a code that does not exist", async () => {
    const ignore = ["unknown-role", "no-assistant-turn", "invalid-json", "bad-tool-call"].flatMap((code) => [
      "--ignore",
      code,
    ]);
    expect(await cli(["check", faulty, ...ignore])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("0 errors and 5 warnings"),
    });
    expect(await cli(["check", faulty, "--ignore", "dupe"])).toMatchObject({ code: 2 });
  });

  it("takes NaN, a BOM and blank lines as valid JSON", async () => {
    const data = scratchFile("a.jsonl", '\ufeff{"text": "a", "score": NaN}\r\n\r\n{"text": "b"}');
    expect(await cliJson(["check", data])).toMatchObject({ num_instances: 2, counts: {}, problems: [] });
  });

  it("reports a file with no readable row as findings, and an empty one as bad input", async () => {
    const { code, stdout } = await cli(["check", scratchFile("a.jsonl", '{"text": }\n{"text": "a"\n'), "--json"]);
    expect([code, JSON.parse(stdout).counts]).toEqual([1, { "invalid-json": 2 }]);
    expect(await cli(["check", scratchFile("a.jsonl", "")])).toMatchObject({ code: 2 });
  });

  it("stops at an unusable row with --strict", async () => {
    expect(await cli(["check", faulty, "--strict"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("faulty.jsonl:8"),
    });
  });

  it("finds the questions of an evaluation set that has no known shape", async () => {
    const data = scratchFile("a.jsonl", jsonl([plain, chat(U(`Think first. ${QUESTION}`), A("48"))]));
    const against = scratchFile("eval.csv", `Question,answer\n${QUESTION},48\n`);
    const { problems } = await cliJson(["check", data, "--against", against, "--only", "overlap"]);
    expect(problems).toMatchObject([{ code: "overlap", at: { line: 2 }, related: { file: against, row: 1 } }]);
    expect(await cli(["check", data, "--against", against, "--against-field", "q"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('"Question"'),
    });
  });

  it("gives whole counts and the same result with any number of workers, across files", async () => {
    const folder = scratchFolder();
    const rows = Array.from({ length: 3000 }, (_, index) => ({
      ...chat(U(`q${index % 2900}`), A(index % 100 ? "a" : "")),
      padding: "x".repeat(2500),
    }));
    for (const part of [0, 1])
      scratchFile(`part-${part}.jsonl`, jsonl(rows.slice(1500 * part, 1500 * (part + 1))), folder);
    const args = ["check", folder, "--tokenizer", smallTokenizer({ pad_token: "<end>" }), "--max-problems", 20];
    const [one, three] = await Promise.all([1, 3].map((workers) => cliJson([...args, "--workers", workers])));
    expect(three).toEqual(one);
    expect(one.counts).toEqual({ "empty-assistant-turn": 30, "pad-is-eos": 1, duplicate: 100 });
    expect(one.problems).toHaveLength(41);
    expect(one.problems.find(({ code }) => code === "duplicate")).toMatchObject({
      at: { file: join(folder, "part-1.jsonl"), row: 2901, line: 1401 },
      related: { file: join(folder, "part-0.jsonl"), line: 1 },
    });
  });
});

describe("clean", () => {
  const clean = async (data, args = [], { name = "out.jsonl", input } = {}) => {
    const out = join(scratchFolder(), name);
    const result = await cliJson(["clean", data, "--out", out, ...args], { input });
    return { result, kept: readFileSync(out, "utf8"), dropped: readJsonl(result.dropped_out) };
  };

  it("drops errors and duplicates by default, and lists each row with its reason", async () => {
    const lines = readFileSync(faulty, "utf8").split(/(?<=\n)/);
    const { result, kept, dropped } = await clean(faulty);
    expect(kept).toBe([1, 3, 5, 7, 9, 10, 12].map((line) => lines[line - 1]).join(""));
    expect(result).toMatchObject({ num_kept: 7, num_dropped: 5, dropped: { duplicate: 1, "invalid-json": 1 } });
    expect(dropped[0]).toMatchObject({ line: 2, reason: "unknown-role", data: JSON.parse(lines[1]) });
    expect(dropped[3]).toMatchObject({ line: 8, reason: "invalid-json", raw: lines[7].trimEnd() });
  });

  it("keeps each kept row's bytes, line ending too, from a pipe of gzip", async () => {
    const odd = '{ "text" : "caf\\u00e9 \\/", "n": 1.50, "id": 12345678901234567890 }\r\n';
    const input = gzipSync(`${odd}{"text": "café /"}\n{"text":"b"}`);
    expect((await clean("-", ["--drop", "duplicate"], { input })).kept).toBe(`${odd}{"text":"b"}\n`);
  });

  it("keeps the sound twin of a row that it drops for another fault", async () => {
    const story = Array.from({ length: 60 }, (_, index) => `w${index}`).join(" ");
    const rows = [chat(U(story), A("")), chat(U(story), A("a")), chat(U(story), A("b"))];
    const { kept, result } = await clean(scratchFile("a.jsonl", jsonl(rows)), [
      "--drop",
      "empty-assistant-turn",
      "--drop",
      "near-duplicate",
    ]);
    expect([kept, result.dropped]).toEqual([jsonl([rows[1]]), { "empty-assistant-turn": 1, "near-duplicate": 1 }]);
  });

  it("drops long rows when given a length, and writes a JSON array as one", async () => {
    const data = scratchFile(
      "a.json",
      JSON.stringify([{ text: "a" }, { text: "b ".repeat(50) }, { text: "c" }], null, 2),
    );
    expect(JSON.parse((await clean(data, ["--max-length", 20], { name: "out.json" })).kept)).toEqual([
      { text: "a" },
      { text: "c" },
    ]);
  });

  it("never writes over its input or its evaluation set", async () => {
    const [data, against] = ["a", "b"].map((name) => scratchFile(`${name}.jsonl`, jsonl([plain])));
    const spare = join(scratchFolder(), "out.jsonl");
    for (const args of [
      ["--out", data],
      ["--out", spare, "--dropped-out", data],
      ["--out", against, "--against", against],
    ])
      expect(await cli(["clean", data, "--force", ...args])).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("input"),
      });
    expect([readJsonl(data), readJsonl(against), existsSync(spare)]).toEqual([[plain], [plain], false]);
  });
});
