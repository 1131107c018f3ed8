import { join } from "node:path";
import { openDataset } from "../../../src/core/datasets/open";
import { readChunk } from "../../../src/core/datasets/read-chunk";
import { localSources } from "../../../src/io/local";
import { stringifyJson } from "../../../src/json/stringify";
import { scratchFile } from "../../support/files";

export const golden = (name) => join(import.meta.dirname, "goldens", name);

/** Bytes that come in pieces of one size, as from a pipe. */
export const piped = (content, pieceSize = 1 << 16, name = "pipe") => ({
  name,
  async *stream() {
    const bytes = Buffer.from(content);
    for (let at = 0; at < bytes.length; at += pieceSize) yield bytes.subarray(at, at + pieceSize);
  },
});

/** Bytes behind range reads, as on a server. */
export function served(bytes) {
  const reads = [];
  const read = async (offset, length) => {
    reads.push(length);
    return bytes.subarray(offset, offset + length);
  };
  return { ...piped(bytes), sizeInBytes: bytes.length, read, reads };
}

/** Reads as a job does. `texts` are the values as exact JSON, and `places` count through the dataset and the file. */
export async function readAll(data, options = {}) {
  const dataset = await openDataset(typeof data === "string" ? await localSources(data, options) : [data].flat());
  const all = { dataset, values: [], texts: [], places: [], problems: [], chunks: [] };
  let [file, rowsBefore, linesBefore] = ["", 0, 0];
  for await (const chunk of dataset.chunks(options)) {
    const block = await readChunk(structuredClone(chunk));
    if (chunk.file !== file) [file, linesBefore] = [chunk.file, 0];
    rowsBefore = chunk.rowsBefore ?? rowsBefore;
    for (let index = 0; index < block.numRows; index++) {
      const { at, value, problem } = block.row(index);
      const place = { row: rowsBefore + at.row, line: at.line === undefined ? undefined : linesBefore + at.line };
      if (problem) all.problems.push({ ...problem, ...place });
      else {
        all.values.push(value);
        all.texts.push(stringifyJson(value));
        all.places.push(place);
      }
    }
    all.chunks.push({ numRows: block.numRows, sizeInBytes: chunk.sizeInBytes, bytes: block.jsonl?.bytes });
    rowsBefore += block.numRows;
    linesBefore += block.numLines;
  }
  return all;
}

export const readFile = (name, content) => readAll(scratchFile(name, content));

/** The problem that ends the reading. */
export const refusal = (reading) =>
  reading.then(
    ({ values }) => Promise.reject(new Error(`It gave ${values.length} rows and no error.`)),
    (error) => error.problem ?? Promise.reject(error),
  );
