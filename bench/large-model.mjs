import { randomBytes } from "node:crypto";
import { closeSync, openSync, writeSync } from "node:fs";
import { tinyModel } from "../scripts/tiny-model.mjs";

const BLOCK_SIZE = 10_000_000;

/** A valid TFLite model of `size` bytes, nearly all of them random weights. */
export function writeModel(path, size) {
  const file = openSync(path, "w");
  const block = randomBytes(BLOCK_SIZE);
  for (let written = 0; written < size; written += BLOCK_SIZE) writeSync(file, block);
  const tables = tinyModel({ vocabSize: 151936, weights: { offset: BLOCK_SIZE, size: size - BLOCK_SIZE } });
  writeSync(file, tables, 0, tables.length, 0);
  closeSync(file);
}
