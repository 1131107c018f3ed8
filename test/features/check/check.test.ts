import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { checkJob, cleanJob } from "../../../src/contracts/check";
import { tokenizeJob } from "../../../src/contracts/prepare";
import { statsJob } from "../../../src/contracts/stats";
import { A, chat, smallTokenizer, U } from "../../core/checks/support";
import { cli, cliJson } from "../../support/cli";
import { jsonl, packagedTokenizer, readJsonl, repository, scratchFile, scratchFolder } from "../../support/files";
import { runJobHere } from "../../support/job";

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

  it("fails on the warnings that it is told to, and refuses a guard that cannot fail", async () => {
    const data = scratchFile("a.jsonl", jsonl([plain, chat(U("q"), A("b"))]));
    const only = ["check", data, "--only", "same-prompt", "--only", "duplicate", "--fail-on"];
    const runs = await Promise.all(
      ["same-prompt", "warning", "duplicate", "overlap"].map((code) => cli([...only, code])),
    );
    expect(runs.map(({ code }) => code)).toEqual([1, 1, 0, 2]);
  });

  it("reports a cause of many rows once, and says what it checked", async () => {
    const rows = Array.from({ length: 12 }, (_, index) => chat(U(`q${index}`), A("a<end>")));
    const { stdout } = await cli(["check", scratchFile("a.jsonl", jsonl(rows)), "--tokenizer", smallTokenizer()]);
    expect(stdout.match(/holds the special token/g)).toHaveLength(1);
    expect(stdout).toMatch(
      /In 12 rows.*Read as messages, and checked for \d+ of \d+ kinds of fault \(not too-long, overlap\)/s,
    );
  });

  it("searches a folder's test split, and takes no shared instruction for an overlap", async () => {
    const ask = (index) => `${QUESTION} Start from ${index} and add ${index + 1} to ${index + 2}.`;
    const against = scratchFolder();
    scratchFile("train.jsonl", jsonl([{ question: ask(500) }]), against);
    scratchFile("test.jsonl", jsonl(Array.from({ length: 40 }, (_, index) => ({ question: ask(index) }))), against);
    const data = scratchFile("a.jsonl", jsonl([500, 7].map((index) => chat(U(ask(index)), A("a")))));
    const { result } = await runJobHere(checkJob, { data, against: [against], only: ["overlap"] });
    expect(result.problems).toMatchObject([{ at: { row: 2 }, related: { row: 8 } }]);
  });

  it("counts the same rows as having lost content as stats and tokenize do", async () => {
    const call = { type: "function", function: { name: "weave", arguments: {} } };
    const rows = [
      plain,
      chat(U("r"), A("a", { tool_calls: [call] })),
      chat(U("s"), A("a", { reasoning_content: "hm" })),
    ];
    const options = { data: scratchFile("a.jsonl", jsonl(rows)), tokenizer: packagedTokenizer("gemma3") };
    const { problems } = (await runJobHere(checkJob, { ...options, only: ["content-dropped"] })).result;
    expect(problems.map(({ at }) => at.path)).toEqual(["messages[1].tool_calls[0]", "messages[1].reasoning_content"]);
    for (const [job, more] of [[statsJob], [tokenizeJob, { out: join(scratchFolder(), "tokens") }]])
      expect((await runJobHere(job, { ...options, ...more })).result.problem_counts).toEqual({ "content-dropped": 2 });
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

  it("repairs before it looks for duplicates, lists each change, and writes no secret", async () => {
    const key = `hf_${"aB3dE5gH7jK9mN1pQ".repeat(2)}`;
    const human = (text) => chat({ role: "human", content: text }, A("a"));
    const data = scratchFile("a.jsonl", `${jsonl([human("q"), plain, human(key), chat(U(key))])}{"a": "${key}\n`);
    const { result, kept, dropped } = await clean(data, ["--fix", "unknown-role", "--fix", "secret"]);
    expect(kept).toBe(jsonl([plain, chat(U("[REDACTED]"), A("a"))]));
    expect([result.fixed, result.num_dropped]).toEqual([{ "unknown-role": 2, secret: 1 }, 3]);
    expect(readJsonl(result.fixed_out)).toMatchObject([
      { line: 1, code: "unknown-role", path: "messages[0].role", before: "human", after: "user" },
      { line: 3, code: "unknown-role" },
      { line: 3, code: "secret", path: "messages[0].content" },
    ]);
    expect(JSON.stringify(dropped) + readFileSync(result.fixed_out)).not.toContain(key.slice(3, 11));
  });

  const keptOf = async (data, drop) => {
    const out = join(scratchFolder(), "out.jsonl");
    await runJobHere(cleanJob, { data, out, drop });
    return readFileSync(out, "utf8");
  };

  it.each([
    [
      [
        { ...plain, rejected_response: "5" },
        { ...plain, rejected_response: "22" },
      ],
    ],
    [
      ["a", "b", "c"].map((name) => ({
        image: `${name}.jpg`,
        conversations: [
          { from: "human", value: "<image> What?" },
          { from: "gpt", value: "A cat" },
        ],
      })),
    ],
    [[[[0.5]], [[0.25]]].map((pixels) => ({ input_ids: [1, 2], pixel_values: pixels }))],
    [
      [
        [0, 1],
        [1, 1],
      ].map((mask) => ({ input_ids: [1, 2], assistant_masks: mask })),
    ],
  ])("keeps pairs, images and tokenized rows that only look alike (case %#)", async (rows) => {
    expect(await keptOf(scratchFile("a.jsonl", jsonl([...rows, rows[0]])), ["duplicate"])).toBe(jsonl(rows));
  });

  it("keeps rows that differ in anything that can reach the model", async () => {
    const call = (given) => chat(U("q"), A("", { tool_calls: [{ name: "f", arguments: given }] }));
    const distinct = [
      plain,
      ...["image", "img", "audio_path"].flatMap((key) =>
        [1, 2].map((index) => ({ ...plain, [key]: `${key}${index}` })),
      ),
      ...["a.png", "b.png"].map((url) => chat(U([{ type: "image_url", image_url: { url } }]), A("a"))),
      chat(U("q"), A("a", { weight: 0 })),
      { ...plain, chat_template_kwargs: { enable_thinking: false } },
      ...[
        { a: 1, b: 2 },
        { b: 2, a: 1 },
        { a: 1, b: 2, c: null },
      ].map(call),
    ];
    const data = scratchFile("a.jsonl", jsonl([...distinct, { id: 1, ...plain }, { ...distinct[1], source: "web" }]));
    expect(await keptOf(data, ["duplicate"])).toBe(jsonl(distinct));
  });

  it("keeps one row for each prompt, also of pairs, where that is asked for", async () => {
    const pairs = [
      ["p", "a"],
      ["p ", "b"],
      ["r", "a"],
      ["p", "a"],
    ].map(([prompt, chosen]) => ({ prompt, chosen, rejected: "c" }));
    const data = scratchFile("a.jsonl", jsonl(pairs));
    expect(await keptOf(data, ["same-prompt"])).toBe(jsonl([pairs[0], pairs[2]]));
    expect(
      (await runJobHere(checkJob, { data, ignore: ["near-duplicate", "prompt-not-prefix"] })).result.counts,
    ).toEqual({ duplicate: 1 });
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

it.each(["a.jsonl.xz", "a.jsonl.bz2", "a.zip", "a.xlsx"])("clean writes no plain text as %s", async (name) => {
  const options = { data: scratchFile("a.jsonl", '{"text":"a"}\n'), out: join(scratchFolder(), name) };
  await expect(runJobHere(cleanJob, options)).rejects.toThrow("clean writes JSONL");
});
