// test/peers/gguf.test.ts holds the ids and the stop tokens against llama.cpp itself.
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { InputError } from "../../../src/contracts/errors";
import { splitPatterns } from "../../../src/core/tokenizer/patterns";
import { scratchFile, scratchFolder } from "../../support/files";
import { vocabularyKeys, writeGguf, writeGgufModel } from "../../support/gguf.mjs";
import { added, variant } from "./small";
import { load, loadSpec, mismatchesWithRust, rustTokenizer } from "./support";
import { awkwardTexts } from "./texts";

const split = { type: "Split", pattern: { Regex: splitPatterns.qwen }, behavior: "Isolated", invert: false };
const bytes = { type: "ByteLevel", add_prefix_space: false, trim_offsets: false, use_regex: false };
const folder = variant(
  "byte-level",
  {
    pre_tokenizer: { type: "Sequence", pretokenizers: [split, bytes] },
    added_tokens: ["<|im_end|>", "<|stop|>"].map((content, place) => added(content, { id: 1500 + place })),
  },
  { "tokenizer_config.json": { eos_token: "<|stop|>" } },
);
const keysWith = (keys) => vocabularyKeys(folder, { pre: "qwen2", ...keys });
const fileWith = (keys, name = "model.gguf", options) =>
  writeGgufModel(join(scratchFolder(), name), keysWith(keys), options);
const problemOf = (path) => loadSpec(path).catch((error) => error.problem);

test("a GGUF file gives the ids of the tokenizer that it was made from, and stops at known spellings too", async () => {
  const tokenizer = await load(fileWith());
  const texts = awkwardTexts(200, ["<|im_end|>", "<|stop|>"]).filter((text) => !text.includes("</s>"));
  expect(await mismatchesWithRust(tokenizer, rustTokenizer(join(folder, "tokenizer.json")), texts)).toEqual([]);
  expect(tokenizer.config.stopIds).toEqual([1501, 1500, tokenizer.tokenToId("</s>")]);
  expect(tokenizer.info.engine).toBe("fast");
});

test("it is found with no extension, alone in a folder, by a later part, and with gigabytes of weights", async () => {
  const first = fileWith({}, "m-00001-of-00002.gguf");
  const second = writeGguf(join(dirname(first), "m-00002-of-00002.gguf"), { "split.no": 1 });
  const large = fileWith({}, "large.gguf", { width: 2 ** 13 });
  for (const path of [fileWith({}, "sha256-0a1b"), dirname(first), second, large]) {
    expect((await loadSpec(path)).description.gguf.pre).toBe("qwen2");
  }
  expect((await problemOf(scratchFile("m-00002-of-00002.gguf", ""))).message).toContain("m-00001-of-00002.gguf");
});

test("a missing pre-tokenizer is warned of, and an unknown one is refused by name", async () => {
  expect((await loadSpec(fileWith({ pre: undefined }))).warnings).toMatchObject([{ code: "tokenizer-assumed" }]);
  expect((await problemOf(fileWith({ pre: "novel-9" }))).message).toContain('"novel-9"');
});

const whole = readFileSync(fileWith());
const claiming = (at, count) => {
  const changed = Buffer.from(whole);
  changed.writeBigUInt64LE(count, at);
  return changed;
};
const tokensAt = whole.indexOf("tokenizer.ggml.tokens") + "tokenizer.ggml.tokens".length + 8;

test.each([
  ["cut in its metadata", whole.subarray(0, 5000), /cut off inside its metadata/],
  ["cut in its weights", whole.subarray(0, -1), /cut off: the last 1 B/],
  ["an LFS pointer", "version https://git-lfs.github.com/spec/v1\n", /Git LFS pointer/],
  ["empty", "", /is empty/],
  ["claiming tensors", claiming(8, 2n ** 40n), /claims 1,099,511,627,776 tensors/],
  ["claiming keys", claiming(16, 2n ** 63n), /claims .* keys/],
  ["claiming tokens", claiming(tokensAt, 2n ** 32n), /claims 4,294,967,296 entries in tokenizer.ggml.tokens/],
  ["claiming a long token", claiming(tokensAt + 8, 2n ** 40n), /claims a value of/],
])("a file that is %s is refused by name", async (_, content, message) => {
  const file = scratchFile("model.gguf", content);
  expect(await problemOf(file)).toMatchObject({
    code: "bad-gguf",
    message: expect.stringMatching(message),
    at: { file },
  });
});

test("a claim that a large file could hold is refused without reading it", async () => {
  const file = scratchFile("model.gguf", claiming(tokensAt + 8, 2n ** 30n));
  truncateSync(file, 2 ** 31);
  expect((await problemOf(file)).message).toContain("claims more than 128.0 MB");
});

test("a header that is damaged at random loads or is refused", () => {
  const file = scratchFile("model.gguf", "");
  const place = fc.oneof(fc.nat(700), fc.nat(whole.indexOf("blk.0.ffn_down")));
  return fc.assert(
    fc.asyncProperty(place, fc.nat(255), async (at, byte) => {
      writeFileSync(file, Buffer.from(whole).fill(byte, at, at + 1));
      const tokenizer = await load(file).catch((error) => error);
      if (tokenizer instanceof Error) expect(tokenizer).toBeInstanceOf(InputError);
      else expect(tokenizer.count("the end")).toBeGreaterThan(0);
    }),
    { numRuns: 60, seed: 1, unbiased: true },
  );
});
