import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { golden } from "../../core/datasets/support";
import { cli, cliJson } from "../../support/cli";
import { jsonl, readJsonl, scratchFile, scratchFolder } from "../../support/files";

const outIn = (name) => join(scratchFolder(), name);
const turn = (role, content) => ({ role, content });

test("other fields are kept exactly, through Parquet too", async () => {
  const fields = '"id":12345678901234567890123,"n":9007199254740993,"w":1.0,"meta":{"2":NaN,"1":null}';
  const data = scratchFile("a.json", `[{${fields},"instruction":"Add","input":"1","output":"2"}]`);
  const [parquet, back] = [outIn("a.parquet"), outIn("a.jsonl")];
  expect(await cliJson(["convert", data, "--out", parquet])).toMatchObject({
    format: "parquet",
    shape: "alpaca",
    num_rows: 1,
  });
  expect(readdirSync(join(parquet, ".."))).toEqual(["a.parquet"]);
  await cliJson(["convert", parquet, "--out", back]);
  const messages = JSON.stringify([turn("user", "Add\n1"), turn("assistant", "2")]);
  expect(readFileSync(back, "utf8")).toBe(`{${fields},"messages":${messages}}\n`);
});

test("tool arguments with different keys and types render the same after a trip through Parquet", async () => {
  const lines = ['{"city":"Oslo"}', '{"n":1}', '{"n":1.5}'].map(
    (call) =>
      `{"messages":[{"role":"user","content":"a"},{"role":"assistant","tool_calls":[{"type":"function","function":{"name":"f","arguments":${call}}}]}]}\n`,
  );
  const [data, parquet, back] = [scratchFile("a.jsonl", lines.join("")), outIn("a.parquet"), outIn("b.jsonl")];
  expect((await cli(["convert", data, "--out", parquet])).stderr).toContain(
    "messages[].tool_calls[].function.arguments",
  );
  await cliJson(["convert", parquet, "--out", back]);
  expect(readFileSync(back, "utf8")).toBe(lines.join(""));
  const { stdout, stderr } = await cli(["render", parquet, "--row", 2, "--json"]);
  expect(JSON.parse(stdout).text).toContain('"arguments": {"n": 1}}');
  expect(stderr).not.toContain("nulls");
});

test("a row of the wrong type is skipped and reported, and mixed types in an unused column stop nothing", async () => {
  const data = scratchFile(
    "a.jsonl",
    jsonl([
      { prompt: "a", completion: "four", extra: 1 },
      { prompt: "b", completion: 4 },
      { prompt: "c", completion: "d", extra: "x" },
    ]),
  );
  expect(await cliJson(["convert", data, "--out", outIn("a.parquet")])).toMatchObject({
    num_rows: 2,
    num_skipped: 1,
    problems: [{ at: { line: 2, path: "completion" } }],
  });
  const out = outIn("a.jsonl");
  expect((await cli(["convert", data, "--out", out, "--strict"])).code).toBe(2);
  expect(existsSync(out)).toBe(false);
});

test("tool arguments are parsed and the system turn folded on request, from a pipe into an archive", async () => {
  const call = (value) => ({
    role: "assistant",
    tool_calls: [{ type: "function", function: { name: "f", arguments: value } }],
  });
  const input = jsonl([{ messages: [turn("system", "Be brief."), turn("user", "Hi"), call('{"x": 1}')] }]);
  const out = outIn("a.jsonl.gz");
  await cliJson(["convert", "-", "--out", out, "--parse-tool-arguments", "--fold-system"], { input });
  expect(JSON.parse(gunzipSync(readFileSync(out)))).toEqual({
    messages: [turn("user", "Be brief.\n\nHi"), call({ x: 1 })],
  });
});

test("text has no messages form, but its format can change", async () => {
  const [data, out] = [scratchFile("a.txt", "One.\nTwo.\n"), outIn("a.jsonl")];
  expect((await cli(["convert", data, "--out", out])).stderr).toContain("--to same");
  await cliJson(["convert", data, "--out", out, "--to", "same"]);
  expect(readJsonl(out)).toEqual([{ text: "One." }, { text: "Two." }]);
  expect((await cli(["convert", data, "--out", outIn("a.csv")])).stderr).toContain("cannot be written");
});

test("one worker and several write the same Parquet", async () => {
  const outs = [outIn("a.parquet"), outIn("b.parquet")];
  for (const [index, out] of outs.entries()) {
    await cliJson(["convert", golden("large-group.parquet"), "--to", "same", "--out", out, "--workers", 1 + 2 * index]);
  }
  expect(readFileSync(outs[0]).equals(readFileSync(outs[1]))).toBe(true);
});

test("the same rows in each format give the same report", async () => {
  const reports = [];
  for (const name of ["chat.jsonl", "chat.jsonl.zst", "chat.parquet", "chat-saved", "chat-numpy.csv"]) {
    const report = await cliJson(["stats", golden(name)]);
    reports.push([report.num_instances, report.length_tables, report.top_100_longest_instances]);
  }
  expect(reports[0][0]).toBe(2);
  for (const report of reports) expect(report).toEqual(reports[0]);
});
