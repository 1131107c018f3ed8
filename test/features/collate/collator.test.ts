import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { writeBatchJson } from "../../../src/features/collate/batch-json";
import { createPairCollator } from "../../../src/features/collate/collator";
import { ByteBuilder } from "../../../src/io/byte-builder";
import { load } from "../../core/tokenizer/support";
import { repository } from "../../support/files";

const { lines, cases, expected } = JSON.parse(readFileSync(join(import.meta.dirname, "goldens/batches.json"), "utf8"));
const bert = () => load(join(import.meta.dirname, "fixtures/bert"));

describe.each(expected)("with $tokenizer", ({ tokenizer: path, padToken, batches }) => {
  test("batches equal those of transformers", async () => {
    const tokenizer = await load(join(repository, path));
    const ours = cases.map(({ batchSize, ...options }) => {
      const collate = createPairCollator(tokenizer, { ...options, padToken });
      const starts = lines.map((_, index) => index).filter((index) => index % batchSize === 0);
      return starts.map((start) => collate(lines.slice(start, start + batchSize)));
    });
    expect(ours).toEqual(batches);
  });
});

test("a length that cannot hold the special tokens is refused", async () => {
  const tokenizer = await bert();
  expect(() => createPairCollator(tokenizer, { maxLength: 2 })).toThrow("cannot hold a pair's 3 special tokens");
});

test("a pad token that the vocabulary lacks is refused", async () => {
  const tokenizer = await bert();
  expect(() => createPairCollator(tokenizer, { padToken: "<pad>" })).toThrow("has no token <pad> to pad with");
});

test("the JSON writer spells every id as JSON.stringify does", () => {
  const id = fc.oneof(
    fc.nat(2 ** 32 - 1),
    fc.nat(9).chain((power) => fc.constantFrom(10 ** power, 10 ** power - 1)),
  );
  fc.assert(
    fc.property(fc.array(fc.array(id), { minLength: 1 }), (rows) => {
      const out = new ByteBuilder();
      const sequences = rows.map((row) => ({ ids: Uint32Array.from(row), typeIds: new Uint8Array() }));
      writeBatchJson(out, { padding: "none", multiple: 1, padId: 0 }, sequences);
      const batch = { input_ids: rows, attention_mask: rows.map((row) => row.map(() => 1)) };
      expect(Buffer.from(out.take()).toString()).toBe(`${JSON.stringify(batch)}\n`);
    }),
  );
});
