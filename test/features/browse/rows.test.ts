import { once } from "node:events";
import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { describeJob } from "../../../src/contracts/datasets";
import { rowsJob, selectRowsJob } from "../../../src/contracts/rows";
import { ALL_ROWS } from "../../../src/contracts/rows-view";
import { statsJob } from "../../../src/contracts/stats";
import { WarmProcess } from "../../../src/runner/warm";
import { golden } from "../../core/datasets/support";
import { jsonl, repository, scratchFile } from "../../support/files";

const warm = new WarmProcess();
afterAll(() => warm.dispose());
const ask = (data, options = {}) => warm.run(rowsJob, { data, ...options });

async function indexed(data) {
  for (;;) {
    const { status } = await ask(data, { indexTo: 1e9 });
    if (status.isSettled) return status;
  }
}

async function select(data, query) {
  const { key } = (await ask(data)).status;
  const { name, numRows } = await warm.run(selectRowsJob, { data, key, query: { ...ALL_ROWS, ...query } });
  const { page } = await ask(data, { page: { start: 0, selection: name }, countTokens: true });
  return { numRows, page, rows: page.map(({ row }) => row) };
}

const texts = Array.from({ length: 5000 }, (_, index) => ({ text: `${index + 1} ${"x".repeat(1000)}` }));

test.each([
  ["a.jsonl", jsonl(texts), 4321],
  ["a.jsonl.gz", gzipSync(jsonl(texts)), 4321],
  ["a.json", JSON.stringify(texts, null, 1), 2 + 3 * 4320],
  ["a.csv", `text\n${texts.map(({ text }) => text).join("\n")}`, 4322],
])("any row of %s is found before the index is whole, and the index is used again", async (name, content, line) => {
  const data = scratchFile(name, content);
  const first = await ask(data, { page: { start: 0 } });
  expect(first.status).toMatchObject({ isCountFinal: false, shape: "text" });
  expect(first.page[1].snippet).toMatch(/^2 x/);
  expect((await ask(data, { row: 4321 })).detail.at).toMatchObject({ row: 4321, line });
  expect(await indexed(data)).toMatchObject({ numRows: 5000, isCountFinal: true });
  await ask(golden("chat.jsonl"));
  const again = await ask(data, { row: 4321 });
  expect(again.status.isCountFinal).toBe(true);
  expect(JSON.parse(again.detail.raw.text)).toEqual(texts[4320]);
});

test("Parquet knows its rows at once", async () => {
  const { status, detail } = await ask(golden("large-group.parquet"), { row: 999 });
  expect(status).toMatchObject({ numRows: 1000, isCountFinal: true, isSettled: false });
  expect(JSON.parse(detail.raw.text).id).toBe(998);
});

test("the rows before the cut of an archive can be read, and the count is not passed off as whole", async () => {
  const archive = gzipSync(jsonl(texts), { level: 0 });
  const data = scratchFile("a.gz", archive.subarray(0, -1000));
  expect(await indexed(data)).toMatchObject({ isCountFinal: false, failure: { code: "damaged-file" } });
  expect((await ask(data, { row: 3000 })).detail.raw.text).toContain("3000 x");
});

test("a change of the file is told, and an emptied cache costs nothing", async () => {
  const data = scratchFile("a.jsonl", jsonl(texts));
  await indexed(data);
  appendFileSync(data, jsonl([{ text: "new" }]));
  expect((await ask(data)).status).toMatchObject({ isStale: true, numRows: 5000 });
  rmSync(join(process.env.TOKENLOOM_CACHE, "rows"), { recursive: true });
  expect((await ask(data, { row: 5001 })).detail.raw.text).toContain("new");
});

test("a range of lengths holds the rows that the report counts in it", async () => {
  const data = join(repository, "samples/chat.jsonl");
  const { length_tables } = await warm.run(statsJob, { data });
  const table = length_tables.sequence;
  const [min, max] = [table[2][0], table.at(-3)[0]];
  const { numRows, page } = await select(data, { min, max, order: "longest" });
  const expected = table.slice(2, -2).flatMap(([length, count]) => Array(count).fill(length));
  expect(numRows).toBe(expected.length);
  expect(page.map(({ lengths }) => lengths.sequence[0])).toEqual(expected.reverse().slice(0, page.length));
});

test("search looks at values in any letter case, however they are escaped, and joins with a range", async () => {
  const lines = [
    '{"text":"CAF\\u00c9 au lait"}',
    '{"text":"tea"}',
    '{"text":"c\\u0061fé"}',
    '{"text":"x","café":1}',
    '{"text":"café',
    '{"text":"a.b"}',
  ];
  const data = scratchFile("a.jsonl", lines.join("\n"));
  expect((await select(data, { search: "café" })).rows).toEqual([1, 3, 5]);
  expect((await select(data, { search: "." })).rows).toEqual([6]);
  expect((await select(data, { search: "café", order: "shortest" })).rows).toEqual([3, 1]);
});

test("a measure of turns lists a row once, by its best turn", async () => {
  const chat = (...answers) => ({
    messages: answers.flatMap((content) => [
      { role: "user", content: "q" },
      { role: "assistant", content },
    ]),
  });
  const data = scratchFile("a.jsonl", jsonl([chat("a b"), chat("a", "a b c", "a b"), chat("a")]));
  expect((await select(data, { measure: "assistant", min: 2, order: "longest" })).rows).toEqual([2, 1]);
  expect((await select(data, { measure: "tool", min: 0 })).numRows).toBe(0);
});

test("a pair shows its prompt once, and a row of no shape its fields", async () => {
  const outline = ({ sections }) =>
    sections.map(({ title, turns }) => [title, ...turns.map(({ role, length }) => `${role} ${length}`)]);
  const pair = scratchFile("a.jsonl", jsonl([{ prompt: "a b", chosen: "c", rejected: "d e f", source: "s" }]));
  expect(outline((await ask(pair, { row: 1, countTokens: true })).detail)).toEqual([
    ["Prompt", "prompt 2"],
    ["Chosen", "completion 1"],
    ["Rejected", "completion 3"],
    ["Other fields", "source undefined"],
  ]);
  const unknown = scratchFile("a.csv", "left,right\na,b c\n");
  expect(outline((await ask(unknown, { row: 1, countTokens: true })).detail)).toEqual([
    [undefined, "left 1", "right 2"],
  ]);
});

test("describe counts rows of no known shape too", async () => {
  const data = golden("types-lz4.arrow");
  const expected = { format: "arrow", num_rows: 3, num_files: 1, size: readFileSync(data).length };
  expect(await warm.run(describeJob, { data })).toMatchObject(expected);
  const unknown = await warm.run(describeJob, { data: scratchFile("a.csv", "left,right\na,b\n") });
  expect(unknown).toMatchObject({ shape: null, num_rows: 1, problem: { code: "unknown-shape" } });
});

test("a remote file is downloaded only as far as its rows are wanted", async () => {
  const bytes = Buffer.from(jsonl(texts));
  const server = createServer(({ headers, method }, response) => {
    const [, from = 0, to] = /bytes=(\d+)-(\d*)/.exec(headers.range ?? "") ?? [];
    const part = bytes.subarray(Number(from), to ? Number(to) + 1 : undefined);
    const range = { "content-range": `bytes ${from}-${Number(from) + part.length - 1}/${bytes.length}` };
    response.writeHead(headers.range ? 206 : 200, {
      "content-length": part.length,
      etag: '"1"',
      ...(headers.range ? range : {}),
    });
    response.end(method === "HEAD" ? undefined : part);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const data = `http://127.0.0.1:${server.address().port}/a.jsonl`;
  const { status } = await ask(data, { row: 1 });
  expect(status).toMatchObject({ isLocal: false, isCountFinal: false });
  expect(status.numRows).toBeLessThan(2500);
  expect((await ask(data, { row: 4900 })).detail.raw.text).toContain("4900 x");
  expect((await select(data, { search: "4321 x" })).rows).toEqual([4321]);
});
