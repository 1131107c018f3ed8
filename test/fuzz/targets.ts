// What the fuzzer feeds. A target may refuse its input with an InputError; any other error, a hang or a wrong value is a find.
import assert from "node:assert/strict";
import { InputError } from "../../src/contracts/errors";
import { openDataset } from "../../src/core/datasets/open";
import { readChunk } from "../../src/core/datasets/read-chunk";
import { toRecord } from "../../src/core/records/read";
import { detectShape } from "../../src/core/records/shape";
import { createTokenizer, tokenizerSpecFromBytes } from "../../src/core/tokenizer/load";
import { decompress } from "../../src/io/decompress";
import { JsonSyntaxError, parseJson } from "../../src/json/parse";
import { stringifyJson } from "../../src/json/stringify";
import { inspectBundle } from "../../src/serving/bundle/inspect";
import { Region } from "../../src/serving/bundle/region";
import { readTflite } from "../../src/serving/bundle/tflite";

const folders = { assetsFolder: process.env.FUZZ_ASSETS };

const refusing = (target) => async (bytes) => {
  try {
    await target(bytes);
  } catch (error) {
    if (!(error instanceof InputError || error instanceof JsonSyntaxError)) throw error;
  }
};

const json = refusing((bytes) => {
  const written = stringifyJson(parseJson(bytes.toString()));
  assert.equal(stringifyJson(parseJson(written)), written);
});

const open = (bytes) =>
  openDataset([
    {
      name: "input",
      sizeInBytes: bytes.length,
      read: async (offset, length) => bytes.subarray(offset, offset + length),
      async *stream() {
        yield bytes;
      },
    },
  ]);

/** A valid table of a few bytes can hold billions of nulls, so only its start is read. */
const table = refusing(async (bytes) => {
  const dataset = await open(bytes);
  await dataset.sample(dataset.columns?.slice(1));
  const typed = (await dataset.types())?.filter(({ field }) => field).map(({ name }) => name);
  for await (const chunk of dataset.chunks({ rows: { start: 0, end: 1000 } })) {
    const block = await readChunk(structuredClone(chunk));
    for (let index = 0; index < Math.min(block.numRows, 1000); index++) {
      const { value, problem } = block.row(index);
      if (!problem) assert.doesNotThrow(() => parseJson(stringifyJson(value)));
    }
    if (typed && block.numRows <= 1000) await block.storedColumns(typed);
  }
});

const zstd = refusing(async (bytes) => {
  let sizeInBytes = 0;
  for await (const piece of decompress([bytes.subarray(0, 9), bytes.subarray(9)], "zstd", "input")) {
    sizeInBytes += piece.length;
    if (sizeInBytes > 1e7) break;
  }
});

const rows = refusing(async (bytes) => {
  const dataset = await open(bytes);
  const values = [];
  for await (const chunk of dataset.chunks()) {
    const block = await readChunk(chunk);
    for (let index = 0; index < Math.min(block.numRows, 100); index++) values.push(block.row(index).value ?? null);
  }
  const shape = detectShape(values);
  for (const value of values) toRecord(value, shape);
});

const sentencepiece = refusing(async (bytes) => {
  const tokenizer = await createTokenizer(await tokenizerSpecFromBytes(bytes, "input", folders));
  const text = " abc  déf 好\n<s>";
  const ids = tokenizer.encode(text);
  assert.equal(tokenizer.count(text), ids.length);
  tokenizer.decode(ids);
});

const tflite = refusing((bytes) => readTflite(Region.of(bytes)));

async function bundle(bytes) {
  await inspectBundle(Region.of(bytes), { prompt: "x" }, folders);
}

export const fuzz = { json, rows, parquet: table, arrow: table, zstd, sentencepiece, tflite, bundle }[
  process.env.FUZZ_TARGET
];
