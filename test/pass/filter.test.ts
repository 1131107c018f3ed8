import { join } from "node:path";
import { expect, test } from "vitest";
import { cleanJob } from "../../src/contracts/check";
import { convertJob } from "../../src/contracts/datasets";
import { tokenizeJob } from "../../src/contracts/prepare";
import { selectRowsJob } from "../../src/contracts/rows";
import { ALL_ROWS } from "../../src/contracts/rows-view";
import { statsJob } from "../../src/contracts/stats";
import { compileFilter } from "../../src/core/records/filter";
import { parseJson } from "../../src/json/parse";
import { readAll } from "../core/datasets/support";
import { jsonl, readJsonl, scratchFile, scratchFolder } from "../support/files";
import { runJobHere } from "../support/job";

const chat = (answer) => [
  { role: "user", content: "Hi" },
  { role: "assistant", content: answer },
];
const ROWS = [
  { id: 1, score: 4.5, meta: { lang: "en" }, messages: chat("one") },
  { id: 2, score: 3, meta: { lang: "de" }, messages: chat("two") },
  { id: 3, score: 4, meta: { lang: "en" }, messages: chat("three ".repeat(100)) },
  { id: 4, score: null, messages: chat("four") },
  { id: 5, score: 5, meta: { lang: "en" }, messages: [...chat("five"), ...chat("more")] },
];
const write = (rows = ROWS) => scratchFile("rows.jsonl", jsonl(rows));
const out = (name) => join(scratchFolder(), name);
const run = async (job, options) => (await runJobHere(job, { cache: false, ...options })).result;
const refusal = (running) =>
  running.then(
    () => undefined,
    ({ problem }) => problem,
  );

test.each([
  ["row.n == 3.0 && row.x > 1 && row.whole == 2", true],
  ["row.x * 2 == 3 && row.n / 2.0 == 1.5", true],
  ['row["a b"].lowerAscii().contains("é") && size(row.list) == 2', true],
  ['row.list.exists(item, item.role == "tool")', false],
  ["has(row.gone) && row.gone > 1", false],
  ["row.gone > 1 || turns == 7", true],
  ["row.big > 1e20", true],
  ["row.nothing > 1", { unknown: expect.any(String) }],
  ["row.nothing.inner == 1", { unknown: expect.any(String) }],
  ['row.list[5].role == "a"', { unknown: expect.any(String) }],
  ["tokens > 1", { unknown: expect.any(String) }],
  ['row["a b"] > 1', { fault: expect.stringContaining("string") }],
  ["row.n", { fault: expect.stringContaining("true or false") }],
])("%s gives %o", (where, verdict) => {
  const row = parseJson(
    '{"n":3,"x":1.5,"whole":2.0,"a b":"CAFé","nothing":null,"big":1000000000000000000000,"list":[{"role":"a"},{"role":"b"}]}',
  );
  expect(compileFilter(where).test(row, (name) => (name === "turns" ? 7 : undefined))).toEqual(verdict);
});

test("every job takes the same rows, from JSONL and from Parquet", async () => {
  const where = "row.score >= 4 && tokens < 50";
  const table = (await run(convertJob, { data: write(), out: out("a.parquet"), to: "same" })).path;
  const expected = await run(statsJob, { data: write([ROWS[0], ROWS[4]]) });
  for (const data of [write(), table]) {
    const stats = await run(statsJob, { data, where });
    expect(stats).toMatchObject({ num_instances: 2, num_filtered: 3, total_tokens: expected.total_tokens });
    expect(stats.problems).toMatchObject([{ code: "filter-undecided", at: { row: 4 } }]);
    const tokens = await run(tokenizeJob, { data, where, out: out("t.jsonl") });
    expect(tokens).toMatchObject({ num_tokens: expected.total_tokens, num_filtered: 3 });
    for (const options of [{ out: out("b.jsonl") }, { out: out("b.parquet"), to: "same" }]) {
      const { path } = await run(convertJob, { data, where, ...options });
      expect((await readAll(path)).values.map(({ id }) => id)).toEqual([1, 5]);
    }
    const cleaned = await run(cleanJob, { data, where, out: out("c.jsonl") });
    expect(readJsonl(cleaned.out).map(({ id }) => id)).toEqual([1, 5]);
    expect(readJsonl(cleaned.dropped_out).map(({ row, reason }) => `${row} ${reason}`)).toEqual([
      "2 where",
      "3 where",
      "4 where",
    ]);
    const select = async (search) =>
      (
        await runJobHere(
          selectRowsJob,
          { data, key: "ab", query: { ...ALL_ROWS, where, search } },
          { cacheFolder: scratchFolder() },
        )
      ).result.numRows;
    expect([await select(""), await select("five")]).toEqual([2, 1]);
  }
});

test.each([
  ["row.scroe > 1", "bad-filter", "row.scroe"],
  ['row.meta.language == "en"', "bad-filter", "row.meta.language"],
  ["score > 1", "bad-filter", '"score"'],
  ['row.score != "4"', "bad-filter", "a number"],
  ["row.meta.lang in [1, 2]", "bad-filter", "a string"],
  ["row.id.startsWith('1')", "bad-filter", "startsWith"],
  ["row.score > 9", "no-match", "No row"],
  ["has(row.scroe)", "no-match", "No row"],
])("%s is an error that shows the columns", async (where, code, words) => {
  expect(await refusal(run(statsJob, { data: write(), where }))).toMatchObject({
    code,
    message: expect.stringContaining(words),
    fix: expect.stringContaining("id (a number), score (a number), meta (an object), messages (a list)"),
  });
});

test("a value of the wrong type in a later row stops the job at its line", async () => {
  const data = write([...Array(150).fill(ROWS[0]), { ...ROWS[0], score: "n/a" }]);
  const problem = await refusal(run(convertJob, { data, where: "row.score > 1", out: out("a.jsonl") }));
  expect(problem).toMatchObject({ code: "bad-filter", at: { line: 151 } });
});

test("a changed filter or group is not answered from the cache", async () => {
  const [data, environment] = [write(), { cacheFolder: scratchFolder() }];
  const stats = async (options) => (await runJobHere(statsJob, { data, ...options }, environment)).result;
  expect((await stats({})).num_instances).toBe(5);
  expect((await stats({ where: "turns == 4" })).num_instances).toBe(1);
  expect((await stats({ groupBy: "id" })).groups).toHaveLength(5);
});

test("each group has the totals of its rows alone, the largest first", async () => {
  const { groups } = await run(statsJob, { data: write(), groupBy: "meta.lang" });
  const expected = [];
  for (const value of ["en", "de", null]) {
    const data = write(ROWS.filter(({ meta }) => (meta?.lang ?? null) === value));
    const { num_instances, total_tokens, total_trained_tokens } = await run(statsJob, { data });
    expected.push({ value, num_instances, total_tokens, total_trained_tokens });
  }
  expect(groups).toEqual(expected);
  const problem = await refusal(run(statsJob, { data: write(), groupBy: "lang" }));
  expect(problem).toMatchObject({ code: "unknown-column", fix: expect.stringContaining("meta (an object)") });
});
