import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { usedMerges } from "../../../src/core/tokenizer/fast/used-merges";
import { engineModule, Instance, newMemory } from "../../../src/core/tokenizer/fast/wasm";
import { mergeSymbols } from "../../../src/core/tokenizer/models/merge";
import { scanTokenizerJson } from "../../../src/core/tokenizer/scan-json";
import { mergedPair } from "../../../src/core/tokenizer/tokenizer-json";
import { scratchFile } from "../../support/files";
import { fixture } from "./small";
import { assetsFolder, load, mismatchesWithRust, rustTokenizer } from "./support";
import { awkwardTexts } from "./texts";

const read = (name) => readFileSync(fixture(`${name}.json`), "utf8");
const module = engineModule(assetsFolder);
const scan = (text) => scanTokenizerJson(Buffer.from(text), module);
const inAscii = (text) => text.replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
const odd = {
  model: { vocab: { '"': 0, "\\": 1, "😀": 2, "\n": 3, '"\\': 4, "\n😀": 5, merges: 6 }, merges: ['" \\', "\n 😀"] },
};

test.each([
  ["a byte-level file", read("byte-level")],
  ["a file in ASCII", inAscii(read("byte-fallback"))],
  ["a file with a byte order mark and odd tokens", `\ufeff${JSON.stringify(odd, null, "\t").replaceAll("\n", "\r\n")}`],
])("scanning %s gives what parsing does", (_, text) => {
  const { vocab, merges, ...settings } = JSON.parse(text.trim()).model;
  const { model } = scan(text);
  expect(model).toMatchObject(settings);
  expect(Object.fromEntries(model.vocab.tokens.map((token, id) => [token, id]))).toEqual(vocab);
  expect([...model.vocab.merges]).toEqual(
    merges.map(mergedPair).flatMap(([left, right], rank) => [vocab[left], vocab[right], vocab[left + right], rank]),
  );
});

test.each([
  ["ids out of order", '{"model":{"vocab":{"a":1,"aa":0},"merges":["a a"]}}'],
  ["a token twice", '{"model":{"vocab":{"a":0,"aa":1,"a":2},"merges":["a a"]}}'],
  ["a merge of unknown tokens", '{"model":{"vocab":{"a":0,"aa":1},"merges":["a b"]}}'],
  ["a merge of one token", '{"model":{"vocab":{"a":0,"aa":1},"merges":["aa"]}}'],
  ["a vocabulary outside the model", '{"vocab":{"a":0,"aa":1},"model":{"merges":["a a"]}}'],
  ["a comma too many", '{"model":{"vocab":{"a":0,"aa":1,},"merges":["a a"]}}'],
  ["an end inside a token", '{"model":{"vocab":{"a":0,"a'],
  ["an end after the merges", '{"model":{"vocab":{"a":0,"aa":1},"merges":["a a"]'],
])("a file with %s is left to the parser", (_, text) => expect(scan(text)).toBeUndefined());

test("a scanned file that the fast engine does not take gives Rust's ids", async () => {
  const text = read("byte-level").replace(/"normalizer": ?null/, '"normalizer":{"type":"NFKD"}');
  const file = scratchFile("tokenizer.json", text);
  const tokenizer = await load(file);
  expect([scan(text) !== undefined, tokenizer.info.engine]).toEqual([true, "general"]);
  expect(await mismatchesWithRust(tokenizer, rustTokenizer(file), awkwardTexts(100))).toEqual([]);
});

test("the merges that are kept are the last of each token, whatever their ranks", () => {
  const word = fc.string({ unit: fc.constantFrom("a", "b"), minLength: 2, maxLength: 7, size: "max" });
  const ranked = fc.uniqueArray(fc.tuple(word, fc.nat(12)), { selector: ([text]) => text, maxLength: 80, size: "max" });
  const instance = new Instance({ module, memory: newMemory() });
  for (const [run, words] of fc.sample(ranked, { numRuns: 300, seed: 1, unbiased: true }).entries()) {
    const tokens = ["a", "b", ...words.map(([text]) => text)];
    // In every other run, most merges come after those of their halves.
    const ranks = new Map(words.map(([text, rank]) => [text, rank + (run % 2) * 8 * text.length]));
    const records = [...ranks].flatMap(([text, rank]) =>
      [...text]
        .map((_, cut) => [...[text.slice(0, cut), text.slice(cut), text].map((one) => tokens.indexOf(one)), rank])
        .filter((record) => !record.includes(-1)),
    );
    const expected = records.filter(([left, right, merged]) => {
      const parts = mergeSymbols([...tokens[merged]], (a, b) =>
        ranks.has(a + b) && a + b !== tokens[merged] ? { rank: ranks.get(a + b), merged: a + b } : undefined,
      );
      return parts.join() === `${tokens[left]},${tokens[right]}`;
    });
    expect([...usedMerges(instance, Uint32Array.from(records.flat()), tokens, [0, 1]).merges]).toEqual(expected.flat());
  }
});
