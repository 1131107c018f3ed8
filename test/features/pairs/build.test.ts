import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { cli, cliJson } from "../../support/cli";
import { jsonl, readJsonl, repository, scratchFolder } from "../../support/files";
import { assistant, build, dataFile, failureOf, pair, user } from "./support";

const faulty = [
  ...[pair("q", "a", " \n"), pair("q", "a", "a")],
  ...[pair("even", "a", "b"), pair("even", "b", "a")],
  ...[pair("most", "a", "b"), pair("most", "b", "a"), pair("most", "b", "a")],
];

test("empty, identical, repeated and contradictory pairs are counted, and a majority keeps its pair", async () => {
  const { report, triples } = await build(faulty);
  expect(report.dropped).toEqual({ empty: 1, identical: 1, contradictory: 3, repeated: 1 });
  expect(triples).toEqual([["most", "b", "a"]]);
});

test("each of those can be kept", async () => {
  expect((await build(faulty, { keep: ["empty", "identical", "repeated", "contradictory"] })).lines).toEqual(faulty);
});

test("half of a surrogate pair is written as it came", async () => {
  const rows = [pair("q\ud83d", "a\ude00", "b")];
  expect((await build(rows)).lines).toEqual(rows);
});

test("turns are the same whatever the order of their keys", async () => {
  const row = (turn) =>
    pair([turn("system", "s"), turn("user", "q")], [turn("assistant", "a")], [turn("assistant", "b")]);
  const { report } = await build([
    row((role, content) => ({ role, content })),
    row((role, content) => ({ content, role })),
  ]);
  expect(report.dropped).toEqual({ repeated: 1 });
});

test("length bias counts characters, and leaves out answers of one length", async () => {
  const { report } = await build([
    pair("1", "abc", "😀😀"),
    pair("2", "abc", "a"),
    pair("3", "a", "abcd"),
    pair("4", "a", "b"),
  ]);
  expect(report.length_bias).toEqual({
    num_chosen_longer: 2,
    num_rejected_longer: 1,
    num_same_length: 1,
    longer_wins_share: 2 / 3,
    mean_chosen_length: 2,
    mean_rejected_length: 2,
  });
});

test("many different margins fall into twelve bins", async () => {
  const { report } = await build(
    Array.from({ length: 120 }, (_, n) => ({ prompt: `${n}`, answers: ["a", "b"], scores: [n + 1, 0] })),
  );
  expect(report.margins).toEqual(
    Array.from({ length: 12 }, (_, n) => ({ from: n * 10 + 1, to: n * 10 + 10, count: 10 })),
  );
});

test("a margin is written when it is asked for or the pairs had one, always as a float", async () => {
  const scored = [{ prompt: "q", answers: ["a", "b"], scores: [3, 1] }];
  expect((await build(scored)).lines).toEqual([pair("q", "a", "b")]);
  const { out } = await build(scored, { withMargin: true });
  expect(readFileSync(out, "utf8")).toBe('{"prompt":"q","chosen":"a","rejected":"b","margin":2.0}\n');
  expect((await build(out, { format: "grouped" })).lines).toEqual([{ prompt: "q", pairs: [["a", "b"]], margin: [2] }]);
});

test("strings become messages, and a conversation a transcript", async () => {
  expect((await build([pair("q", "a", "b")], { form: "conversational" })).triples).toEqual([
    [[user("q")], [assistant("a")], [assistant("b")]],
  ]);
  const chat = pair([user("q"), assistant("r"), user("s")], [assistant("a")], [assistant("b")]);
  expect((await build([chat], { form: "standard" })).triples).toEqual([
    ["User: q\n\nAssistant: r\n\nUser: s\n\nAssistant: ", "a", "b"],
  ]);
});

test.each(["trl", "grouped"])("Parquet in the %s format holds what JSONL does", async (format) => {
  const rows = [
    pair([user("é\n😀")], [assistant("a")], [assistant("b")]),
    pair([user("q")], [assistant("c")], [assistant("d")]),
  ];
  const { out } = await build(rows, { format, out: join(scratchFolder(), "pairs.parquet") });
  expect(readFileSync(out).subarray(0, 4).toString()).toBe("PAR1");
  expect((await build(out)).lines).toEqual(rows);
});

test.each(["trl", "grouped"])("tools and tool calls stay as they are in the %s format", async (format) => {
  const call =
    '{"role":"assistant","tool_calls":[{"function":{"name":"f","arguments":{"2":1.0,"1":12345678901234567890}}}]}';
  const line = `{"prompt":[{"role":"user","content":"q"}],"tools":[{"name":"f"}],"chosen":[${call}],"rejected":[{"role":"assistant","content":"b"}]}\n`;
  const { out } = await build(dataFile(line), { format });
  expect(readFileSync((await build(out)).out, "utf8")).toBe(line);
});

test("a validation split has its share of the prompts, and none that is also in train", async () => {
  const rows = Array.from({ length: 300 }, (_, n) => pair(`q${n % 100}`, `a${n}`, "b"));
  const heldOut = async (seed) => {
    const { report, lines } = await build(rows, {
      validationShare: 0.1,
      seed,
      out: join(scratchFolder(), "train.jsonl"),
    });
    expect(report.outputs[1]).toMatchObject({
      path: expect.stringMatching(/[\\/]validation\.jsonl$/),
      num_prompts: 10,
      num_pairs: 30,
    });
    const prompts = new Set(readJsonl(report.outputs[1].path).map(({ prompt }) => prompt));
    expect(lines.filter(({ prompt }) => prompts.has(prompt))).toEqual([]);
    return prompts;
  };
  expect(await heldOut(1)).toEqual(await heldOut(1));
  expect(await heldOut(2)).not.toEqual(await heldOut(1));
});

test("one prompt cannot be split", async () => {
  expect((await failureOf([pair("q", "a", "b"), pair("q", "c", "d")], { validationShare: 0.5 })).code).toBe(
    "one-prompt",
  );
});

test("pairs that truncation makes identical are counted, and can be dropped", async () => {
  const start = "the ".repeat(20);
  const rows = [
    pair("q", `${start}yes`, `${start}no`),
    pair(start, "yes", "no"),
    pair("q", `yes ${start}`, "no"),
    pair("q", "yes", "no"),
  ];
  expect((await build(rows, { maxLength: 16 })).report.truncation).toMatchObject({ num_cut: 3, num_identical: 2 });
  const { report, lines } = await build(rows, { maxLength: 16, dropIdenticalAfterCut: true });
  expect(report.dropped).toEqual({ "identical-after-cut": 2 });
  expect(lines).toEqual(rows.slice(2));
});

test("prompts far apart in a large file are grouped, alike with any number of workers", async () => {
  const rows = Array.from({ length: 8000 }, (_, n) =>
    pair(`q${n % 1000}`, `${n} ${"é".repeat(500)}`, n === 7000 ? null : "b"),
  );
  const data = dataFile(rows);
  const [one, three] = [await build(data, { workers: 1 }), await build(data, { workers: 3 })];
  expect(one.lines.slice(0, 7).map(({ chosen }) => Number.parseInt(chosen, 10))).toEqual([
    0, 1000, 2000, 3000, 4000, 5000, 6000,
  ]);
  expect(one.report.problems).toMatchObject([{ at: { line: 7001, row: 7001 } }]);
  expect(readFileSync(three.out).equals(readFileSync(one.out))).toBe(true);
  expect(readdirSync(dirname(one.out))).toEqual(["pairs.jsonl"]);
});

test("an output that exists, is the input or has no known format is refused", async () => {
  const { data, out } = await build([pair("q", "a", "b")]);
  expect((await failureOf(data, { out })).code).toBe("output-exists");
  expect((await failureOf(data, { out: data, force: true })).code).toBe("output-is-input");
  expect((await failureOf(data, { out: `${out}.csv` })).code).toBe("bad-output");
});

test("the CLI prints the accounts, and reads standard input", async () => {
  const cwd = scratchFolder();
  const { stdout } = await cli(["pairs", join(repository, "samples/comparisons.jsonl"), "--out", "a.jsonl"], { cwd });
  expect(stdout).toMatch(/Wrote 10 pairs for 8 prompts.*kept +8 +10.*tie +1 +1.*all +14 +16/s);
  const result = await cliJson(["pairs", "-", "--out", "b.jsonl", "--keep", "repeated"], { cwd, input: jsonl(faulty) });
  expect(result).toMatchObject({ num_prompts: 1, num_pairs: 2, dropped: { empty: 1, identical: 1, contradictory: 3 } });
});
