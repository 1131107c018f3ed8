import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { openDataset } from "../../../src/core/datasets/open";
import { sheetOfSplit } from "../../../src/core/datasets/workbook";
import { decompress } from "../../../src/io/decompress";
import { fileSource } from "../../../src/io/local";
import { readJsonl, scratchFile } from "../../support/files";
import { golden, piped, readAll, readFile, refusal, served } from "./support";

const chat = readJsonl(golden("chat.jsonl"));
const bytesOf = (name) => readFileSync(golden(name));

async function firstRows(name, wanted) {
  const dataset = await openDataset([await fileSource(golden(name))], { wanted });
  return (await dataset.sample()).map(({ value }) => value);
}

test.each([
  ...["chat.jsonl.xz", "chat.jsonl.bz2", "chat.zip", "checked.jsonl.zst", "long30.jsonl.zst"],
  ...["pandas-columns.json", "pandas-index.json", "pandas-split.json"],
])("%s gives its rows from a file, a server and a pipe", async (name) => {
  const bytes = bytesOf(name);
  for (const data of [golden(name), served(bytes), piped(bytes, 7)])
    expect((await readAll(data)).values).toMatchObject(chat);
});

test.each(["chat.jsonl.xz", "chat.jsonl.bz2", "chat.zip", "checked.jsonl.zst", "book.xlsx"])(
  "a changed byte in %s is refused or changes no row",
  async (name) => {
    const bytes = bytesOf(name);
    const { texts } = await readAll(golden(name));
    let numRefused = 0;
    for (let at = 12; at < bytes.length; at += Math.ceil(bytes.length / 40)) {
      const damaged = Buffer.from(bytes).fill(bytes[at] ^ 4, at, at + 1);
      const reading = await readAll(served(damaged)).catch((error) => error.problem ?? Promise.reject(error));
      if (reading.code) numRefused++;
      else expect(reading.texts, `${at}`).toEqual(texts);
    }
    expect(numRefused).toBeGreaterThan(1);
  },
);

test("an xz archive that is left half read does not hold up another", async () => {
  const paused = decompress(piped(bytesOf("chat.jsonl.xz"), 40).stream(), "xz", "a")[Symbol.asyncIterator]();
  await paused.next();
  expect((await readAll(golden("chat.jsonl.xz"))).values).toEqual(chat);
});

test.each([
  ["long31.jsonl.zst", "window of 2 GB"],
  ["sha256.jsonl.xz", "a checksum"],
  ["encrypted.parquet", "encrypted"],
  ["encrypted-column.parquet", "encrypted"],
])("%s is refused with its cause", async (name, words) => {
  expect((await refusal(readAll(golden(name)))).message).toContain(words);
});

test("a zip archive is a folder with splits, and gives all its files beside other files", async () => {
  const { dataset } = await readAll(golden("chat.zip"));
  expect(dataset.files.map(({ name }) => name)).toEqual([`${golden("chat.zip")}/chat/train.jsonl`]);
  expect(dataset.warnings).toMatchObject([{ message: expect.stringContaining("without chat/test.parquet") }]);
  expect(await firstRows("chat.zip", { split: "test" })).toEqual((await readAll(golden("chat.parquet"))).values);
  const folder = dirname(scratchFile("a.jsonl", '{"text":"a"}\n'));
  scratchFile("b.zip", bytesOf("chat.zip"), folder);
  const beside = await readAll(folder);
  expect(beside.values).toHaveLength(1 + chat.length);
  expect(beside.dataset.warnings).toMatchObject([{ code: "files-left-out" }]);
});

test("a workbook gives its first sheet as a CSV file would, with the sheet's own row numbers", async () => {
  for (const data of [golden("book.xlsx"), piped(bytesOf("book.xlsx"))]) {
    const { values, places, dataset } = await readAll(data);
    expect(values).toEqual([
      { question: expect.stringMatching(/^ Say "é",\r?\nthen 你好 $/), answer: "4", score: 0.3, day: "2024-01-02" },
      { question: "True?", answer: "TRUE", score: 5, day: "" },
    ]);
    expect(places.map(({ line }) => line)).toEqual([4, 6]);
    expect(dataset.warnings.map(({ code }) => code)).toEqual(["files-left-out", "title-skipped"]);
  }
  expect(await firstRows("book.xlsx", { split: "test" })).toEqual([{ text: "007" }]);
  await expect(firstRows("book.xlsx", { split: "dev" })).rejects.toThrow('no split "dev"');
});

test("JSONL whose rows look like pandas' columns stays JSONL", async () => {
  const line = '{"scores":{"0":1}}\n';
  expect((await readFile("a.json", line + line)).values).toEqual([{ scores: { 0: 1 } }, { scores: { 0: 1 } }]);
});

test.each(["layouts.arrow", "polars.arrow", "encodings.parquet"])("%s gives pyarrow's values", async (name) => {
  expect((await readAll(golden(name))).texts).toEqual(bytesOf(`${name}.jsonl`).toString().trimEnd().split("\n"));
});

test("Parquet with 40,000 pages is read", async () => {
  const pieces = [];
  for await (const piece of decompress(piped(bytesOf("many-pages.parquet.zst")).stream(), "zstd", "a"))
    pieces.push(Buffer.from(piece));
  expect((await readFile("a.parquet", Buffer.concat(pieces))).values).toHaveLength(40_000);
});

test("a sheet with the split's own name beats one with another word for it", () => {
  const sheets = ["Test", "Eval", "dev"];
  expect(["eval", "test", "validation", "train"].map((split) => sheetOfSplit(sheets, split))).toEqual([1, 0, 2, -1]);
});
