import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { joinSeen, NOTHING_SEEN, schemaOf, seenIn } from "../../../src/core/datasets/infer-schema";
import { columnsOfRows } from "../../../src/core/datasets/schema";
import { TableWriter } from "../../../src/core/datasets/write";
import { parseJson } from "../../../src/json/parse";
import { stringifyJson } from "../../../src/json/stringify";
import { readJsonl, repository, scratchFolder } from "../../support/files";
import { golden, piped, readAll, readFile, refusal, served } from "./support";

async function written(format, schema, batches) {
  const path = join(scratchFolder(), "table");
  const writer = await TableWriter.open(path, format, schema);
  for (const batch of batches) await writer.write(batch);
  return { path, digest: await writer.close() };
}

test.each([
  "types.parquet",
  "types-v2-zstd.parquet",
  "types-gzip.parquet",
  "types-lz4.arrow",
  "types-zstd.arrow",
  "types-stream.arrow",
])("%s gives pyarrow's values from a file, a server and a pipe", async (name) => {
  const expected = readFileSync(golden("types.jsonl"), "utf8").trimEnd().split("\n");
  const bytes = readFileSync(golden(name));
  for (const data of [golden(name), served(bytes), piped(bytes, 99)])
    expect((await readAll(data)).texts).toEqual(expected);
  expect((await readAll(golden(name), { columns: ["flag"] })).values).toEqual(
    [true, false, null].map((flag) => ({ flag })),
  );
});

test("a save_to_disk folder gives its train split or the one that is asked for", async () => {
  const chat = readJsonl(golden("chat.jsonl"));
  expect((await readAll(golden("chat-saved"))).values).toEqual(chat);
  expect((await readAll(golden("chat-saved"), { split: "test" })).values).toEqual([chat[1]]);
  expect((await refusal(readAll(golden("chat-saved"), { split: "dev" }))).fix).toContain("train, test");
});

test("a large row group comes in parts, although its pages end inside rows", async () => {
  const rowAt = (id) => ({
    id,
    messages: Array.from({ length: id % 7 }, (_, turn) => ({
      role: "ab"[turn % 2],
      content: `${id} ${turn} ${"x".repeat(3000)}`,
    })),
  });
  for (const data of [golden("large-group.parquet"), served(readFileSync(golden("large-group.parquet")))]) {
    const { texts, chunks } = await readAll(data);
    expect(chunks.length).toBeGreaterThan(3);
    expect(texts).toHaveLength(1000);
    expect(texts.findIndex((text, id) => text !== JSON.stringify(rowAt(id)))).toBe(-1);
  }
  const { values, places } = await readAll(golden("large-group.parquet"), { rows: { start: 700, end: 701 } });
  expect(values.length).toBeLessThan(400);
  expect(values[places.findIndex(({ row }) => row === 701)]).toEqual(rowAt(700));
});

test("a slice of a remote file reads little more than its row groups, and the whole takes few requests", async () => {
  const noise = fc.sample(fc.base64String({ minLength: 400, maxLength: 400 }), 100);
  const batches = Array.from({ length: 100 }, (_, group) => [noise.map((text) => `${group}${text}`)]);
  const bytes = readFileSync((await written("parquet", [{ name: "text", type: "string" }], batches)).path);
  const [slice, whole] = [served(bytes), served(bytes)];
  const { places } = await readAll(slice, { rows: { start: 5050, end: 5150 } });
  expect([places[0].row, places.length]).toEqual([5001, 200]);
  expect(slice.reads.reduce((sum, length) => sum + length)).toBeLessThan(bytes.length / 10);
  expect((await readAll(whole)).values).toHaveLength(10_000);
  expect(whole.reads).toHaveLength(3);
});

test("rows count on through shards when earlier ones are left out", async () => {
  const bytes = readFileSync(golden("chat.parquet"));
  const shards = ["a", "b", "c"].map((name) => ({ ...served(bytes), name }));
  expect((await readAll(shards, { rows: { start: 3, end: 4 } })).places.map(({ row }) => row)).toEqual([3, 4]);
  expect((await readAll(shards, { files: { start: 2, end: 3 } })).values).toHaveLength(2);
});

test("tool arguments that Arrow filled with nulls are warned of", async () => {
  const { warnings } = (await readAll(golden("filled-nulls.parquet"))).dataset;
  expect(warnings).toMatchObject([
    { code: "filled-nulls", at: { row: 1, path: "messages[0].tool_calls[0].function.arguments.n" } },
  ]);
  expect((await readAll(golden("chat.parquet"))).dataset.warnings).toEqual([]);
});

test.each(["types.parquet", "types-stream.arrow", "types-lz4.arrow"])("%s is an error when cut off", async (name) => {
  const bytes = readFileSync(golden(name));
  for (let length = 8; length < bytes.length; length += 61) {
    expect((await refusal(readAll(served(bytes.subarray(0, length))))).message).toContain("cut off");
  }
});

test.each([
  ["types.parquet", 8],
  ["types-stream.arrow", -900],
])("damage to the values of %s is refused by name, if at all", async (name, from) => {
  const bytes = readFileSync(golden(name));
  const codes = new Set();
  for (let at = (bytes.length + from) % bytes.length; at < bytes.length; at += 23) {
    const damaged = Buffer.from(bytes).fill(bytes[at] ^ 0x15, at, at + 1);
    await readAll(served(damaged)).catch((error) => codes.add(error.problem?.code ?? error.stack));
  }
  expect([...codes]).toEqual(["damaged-file"]);
});

test("a server's complaint that was saved as Parquet is quoted", async () => {
  expect((await refusal(readFile("a.parquet", "Entry not found"))).message).toContain('"Entry not found"');
});

test.each(["jsonl", "parquet", "arrow", "saved"])(
  "flat lists read back from %s, and equal input gives equal bytes",
  async (format) => {
    const schema = [
      { name: "ids", type: { list: "int32" } },
      { name: "mask", type: { list: "int8" } },
      { name: "text", type: "string" },
    ];
    const long = Array.from({ length: 300_000 }, (_, index) => index);
    const batch = [
      { values: new Int32Array([9, ...long, -100, 3]), offsets: new Uint32Array([1, 300_001, 300_001, 300_003]) },
      { values: new Uint8Array([1, 0, 1]), offsets: new Uint32Array([0, 2, 2, 3]) },
      ["é", null, ""],
    ];
    const expected = [
      { ids: long, mask: [1, 0], text: "é" },
      { ids: [], mask: [], text: null },
      { ids: [-100, 3], mask: [1], text: "" },
    ].map((row) => JSON.stringify(row));
    const { path, digest } = await written(format, schema, [batch, [[], [], []], batch]);
    expect((await readAll(path)).texts.join("\n") === [...expected, ...expected].join("\n")).toBe(true);
    expect((await written(format, schema, [batch, batch])).digest).toBe(digest);
  },
);

test("any rows read back exactly from Parquet with the inferred schema", async () => {
  const leaf = fc.constantFrom(
    "null",
    "1",
    "1.0",
    "-0.0",
    "0.5",
    "NaN",
    "true",
    '"a"',
    '"\\ud800"',
    "9007199254740993",
    "1".repeat(30),
  );
  const objectOf = (keys, value) =>
    fc.tuple(...keys.map(() => fc.option(value, { freq: 4 }))).map((values) => {
      const entries = keys.flatMap((key, index) => (values[index] === null ? [] : `"${key}":${values[index]}`));
      return `{${entries.join()}}`;
    });
  const listOf = (item) => fc.array(item, { maxLength: 2 }).map((items) => `[${items.join()}]`);
  const inner = fc.oneof(leaf, listOf(leaf), objectOf(["x", "y"], leaf), objectOf(["b.c", "1", "__proto__"], leaf));
  const value = fc.oneof(
    inner,
    listOf(inner),
    listOf(objectOf(["role", "content"], inner)),
    objectOf(["x"], listOf(inner)),
  );
  const sorted = (row) =>
    JSON.stringify(row, (_key, item) =>
      typeof item === "bigint" || Number.isNaN(item)
        ? `#${item}`
        : item?.constructor === Object
          ? Object.entries(item).sort()
          : item,
    );
  await fc.assert(
    fc.asyncProperty(fc.array(objectOf(["a", "b c", "2"], value), { minLength: 1, maxLength: 3 }), async (lines) => {
      const rows = lines.map(parseJson);
      const schema = schemaOf(rows.reduce((seen, row) => joinSeen(seen, seenIn(row)), NOTHING_SEEN));
      fc.pre(schema.length > 0);
      const { path } = await written("parquet", schema, [columnsOfRows(schema, rows)]);
      expect((await readAll(path)).values.map(sorted)).toEqual(rows.map(sorted));
    }),
    { numRuns: 200 },
  );
});

test("a Parquet file of the first version still says which fields its rows lack", async () => {
  const { values } = await readAll(join(repository, "test/stored/converted-v1.parquet"));
  expect(values.map((row) => stringifyJson(row))).toEqual([
    '{"messages":[{"role":"user","content":"a"},{"role":"assistant","content":"b","weight":0}],"note":null}',
    '{"messages":[{"role":"user","content":"c"},{"role":"assistant","content":"d"}]}',
  ]);
});

test("a footer with bytes in place of a list, which the fuzzer made, is refused", async () => {
  expect((await refusal(readAll(golden("bytes-for-list.parquet")))).message).toContain("of the wrong kind");
});
