import { copyFileSync, mkdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { decode as o200kDecode, encode as o200kEncode } from "gpt-tokenizer/encoding/o200k_base";
import { afterEach, describe, expect, test, vi } from "vitest";
import { InputError } from "../../../src/contracts/errors";
import { cachePath, readCached } from "../../../src/core/tokenizer/cache";
import { createTokenizer, tokenizerSpecFromBytes } from "../../../src/core/tokenizer/load";
import { repository, scratchFile, scratchFolder } from "../../support/files";
import { added, fixture, variant } from "./small";
import { assetsFolder, load, loadSpec } from "./support";

const gpt2 = { pre_tokenizer: { type: "ByteLevel", add_prefix_space: false, trim_offsets: false } };
const tokens = { ...gpt2, added_tokens: [added("<s>"), added("</s>"), added("<end>")] };
const problemOf = (path) => loadSpec(path).catch((error) => error.problem);

test("the built-in tokenizer is o200k_base with ChatML's tokens", async () => {
  const tokenizer = await load(undefined);
  const text = "Hello, wörld! 你好世界 camelCase's 12345\n\n\tनमस्ते 😀";
  expect([...tokenizer.encode(text)]).toEqual(o200kEncode(text));
  expect(o200kDecode(tokenizer.encode(text))).toBe(text);
  expect(tokenizer.info).toMatchObject({ built_in: true, engine: "fast" });
  expect(tokenizer.config.specialTokens).toEqual({ eos_token: "<|im_end|>", pad_token: "<|endoftext|>" });
  expect([...tokenizer.encode("<|endoftext|><|im_start|><|im_end|>")]).toEqual([199_999, 200_000, 200_001]);
});

test("threads share one copy of the tables until its addresses run short, and then get their own", async () => {
  const spec = await loadSpec(variant("byte-level", tokens));
  const text = "the camelCase 你好世界<end>";
  const expected = (await createTokenizer(spec)).encodeWithSpans(text);
  // A clone is what a thread gets. Memory that is never touched costs nothing.
  for (const [pages, isShared] of [
    [0, true],
    [40_000, true],
    [10_000, false],
  ]) {
    spec.machine.memory.grow(pages);
    const sizeBefore = spec.machine.memory.grow(0);
    expect((await createTokenizer(structuredClone(spec))).encodeWithSpans(text)).toEqual(expected);
    expect(spec.machine.memory.grow(0) > sizeBefore).toBe(isShared);
  }
});

describe("a tokenizer.json", () => {
  test("counts as if it had no truncation and no padding", async () => {
    const truncation = { direction: "Left", max_length: 4, strategy: "LongestFirst", stride: 0 };
    const padding = { strategy: { Fixed: 32 }, direction: "Left", pad_id: 0, pad_token: "[UNK]", pad_type_id: 0 };
    const tokenizer = await load(variant("wordpiece", { truncation, padding }));
    expect(tokenizer.count("a b c d e f g h")).toBe(8);
    expect(tokenizer.config).toMatchObject({
      paddingSide: "left",
      truncationSide: "left",
      specialTokens: { pad_token: "[UNK]" },
    });
  });

  test("that is byte-level keeps its spaces under LlamaTokenizerFast", async () => {
    const spec = await loadSpec(
      variant("byte-level", gpt2, { "tokenizer_config.json": { tokenizer_class: "LlamaTokenizerFast" } }),
    );
    const tokenizer = await createTokenizer(spec);
    expect(tokenizer.decode(tokenizer.encode("a the x"))).toBe("a the x");
  });

  test("gets no warning under the class that it was made for", async () => {
    const folder = variant("byte-level", gpt2, { "tokenizer_config.json": { tokenizer_class: "GPT2Tokenizer" } });
    expect((await loadSpec(folder)).warnings).toEqual([]);
  });

  test.each([true, false])(
    "with Metaspace that never prepends adds no ▁ (byte fallback: %s)",
    async (byte_fallback) => {
      const pre_tokenizer = { type: "Metaspace", replacement: "▁", prepend_scheme: "never", split: false };
      const files = { "tokenizer_config.json": { legacy: false } };
      const tokenizer = await load(variant("byte-fallback", { pre_tokenizer, model: { byte_fallback } }, files));
      expect(Array.from(tokenizer.encode("a"), tokenizer.idToToken)).toEqual(["a"]);
    },
  );

  test("wins over a .model in the same folder", async () => {
    const folder = variant("byte-level", gpt2);
    copyFileSync(fixture("llama-style.model"), join(folder, "tokenizer.model"));
    expect((await loadSpec(folder)).file).toBe(join(folder, "tokenizer.json"));
  });
});

describe("the files beside a tokenizer", () => {
  test("give its named tokens, stop tokens and limits", async () => {
    const tokenizer = await load(
      variant("byte-level", tokens, {
        "tokenizer_config.json": {
          bos_token: { content: "<s>" },
          eos_token: "<s>",
          add_bos_token: true,
          extra_special_tokens: { image_token: "<end>" },
          model_max_length: 512,
        },
        "special_tokens_map.json": { eos_token: "</s>", additional_special_tokens: ["<end>"] },
        "generation_config.json": { eos_token_id: [7, 8] },
      }),
    );
    expect(tokenizer.config).toEqual({
      specialTokens: { bos_token: "<s>", eos_token: "</s>", image_token: "<end>" },
      additionalSpecialTokens: ["<end>"],
      stopIds: [tokenizer.tokenToId("</s>"), 7, 8],
      generateStop: { ids: [7, 8], file: "generation_config.json" },
      modelMaxLength: 512,
      paddingSide: "right",
      truncationSide: "right",
      hasTypeIds: false,
    });
  });

  test.each(["1000000000000000019884624838656", "Infinity"])("may say %s for no limit", async (limit) => {
    const folder = variant("byte-level", gpt2, { "tokenizer_config.json": `{\n  "model_max_length": ${limit}\n}` });
    expect((await loadSpec(folder)).config.modelMaxLength).toBeUndefined();
  });

  test("change its fingerprint, and its path does not", async () => {
    const [first, moved, changed] = await Promise.all(
      ["<s>", "<s>", "</s>"].map((eos_token) =>
        loadSpec(variant("byte-level", tokens, { "tokenizer_config.json": { eos_token } })),
      ),
    );
    expect(moved.fingerprint).toBe(first.fingerprint);
    expect(changed.fingerprint).not.toBe(first.fingerprint);
  });
});

describe("a tokenizer that cannot be used", () => {
  const model = readFileSync(fixture("llama-style.model"));

  test.each([
    ["", /is empty/],
    ["version https://git-lfs.github.com/spec/v1\noid sha256:00\n", /Git LFS pointer/],
    ["<!DOCTYPE html><html>", /web page/],
    ["IQ== 0\nIg==\n", /line 2 is not a token/],
    [Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0]), /neither a tokenizer.json nor/],
    ['{"model": {"vocab": {"a"', /not valid JSON/],
    ['{"tokenizer_class": "GPT2Tokenizer"}', /no model with a vocabulary/],
    ['{"model": {"type": "BPE", "vocab": {"a": -1}, "merges": []}}', /"a" has the id -1/],
    ['{"model": {"type": "BPE", "vocab": {"a": 0}, "merges": ["a b"]}}', /merge "a b" names a token/],
    ['{"normalizer": {"type": "Novel"}, "model": {"vocab": {}, "merges": []}}', /normalizer Novel is not supported/],
    [model.subarray(0, 1001), /not a usable SentencePiece model/],
  ])("is named with its cause (%#)", async (content, message) => {
    const file = scratchFile("tokenizer.json", content);
    expect(await problemOf(file)).toMatchObject({
      code: "bad-tokenizer",
      message: expect.stringMatching(message),
      at: { file },
    });
  });

  test("is told from a missing one and from a folder with none", async () => {
    expect(await problemOf(join(scratchFolder(), "nowhere"))).toMatchObject({ code: "tokenizer-not-found" });
    expect((await problemOf(dirname(scratchFile("merges.txt", "")))).message).toMatch(/vocab.json/);
  });

  test("names the config file that is broken", async () => {
    const folder = variant("byte-level", gpt2, { "generation_config.json": "{" });
    expect((await problemOf(folder)).at.file).toBe(join(folder, "generation_config.json"));
  });

  test.each(["llama-style.model", "mapped-unigram.model", "byte-fallback.json"])(
    "%s, damaged at random, loads or is refused",
    (name) => {
      const whole = readFileSync(fixture(name));
      const damage = fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { minLength: 1, maxLength: 3 });
      return fc.assert(
        fc.asyncProperty(damage, async (changes) => {
          const bytes = Buffer.from(whole);
          for (const [at, byte] of changes) bytes[at] = byte;
          const spec = await tokenizerSpecFromBytes(bytes, name, { assetsFolder }).catch((error) => error);
          if (spec instanceof Error) return void expect(spec).toBeInstanceOf(InputError);
          expect((await createTokenizer(spec)).count("the ﬁ 你好")).toBeGreaterThan(0);
        }),
        { numRuns: 25, seed: 1, unbiased: true },
      );
    },
  );
});

describe("cached tables", () => {
  afterEach(() => vi.useRealTimers());

  async function cached() {
    const [folder, cache] = [variant("byte-level", tokens), scratchFolder()];
    const file = join(folder, "tokenizer.json");
    const ids = async () => [...(await createTokenizer(await loadSpec(folder, cache))).encode("the camelCase<end>")];
    return { file, tables: cachePath(cache, file), ids, first: await ids() };
  }

  test.each([
    ["cut short", (path) => truncateSync(path, 5000)],
    ["empty", (path) => truncateSync(path, 0)],
    ["overwritten in the middle", (path) => writeFileSync(path, readFileSync(path).fill(7, 6000, 9000))],
  ])("that are %s are built again", async (_, damage) => {
    const { tables, ids, first } = await cached();
    const whole = readFileSync(tables);
    damage(tables);
    expect(await ids()).toEqual(first);
    expect(readFileSync(tables).equals(whole)).toBe(true);
  });

  test.each([0, 60_000])("follow an edit that keeps the file's size, %d ms later", async (delayInMs) => {
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + delayInMs });
    const { file, ids, first } = await cached();
    writeFileSync(file, readFileSync(file, "utf8").replace("<end>", "<fin>"));
    expect(await ids()).not.toEqual(first);
  });

  test("are left alone, and give the same ids, while the file is unchanged", async () => {
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000 });
    const { tables, ids, first } = await cached();
    const { ino } = statSync(tables);
    expect(await ids()).toEqual(first);
    expect(statSync(tables).ino).toBe(ino);
  });

  test("that cannot be written stop nothing", async () => {
    const cache = scratchFolder();
    const folder = variant("byte-level", gpt2);
    mkdirSync(cachePath(cache, join(folder, "tokenizer.json")), { recursive: true });
    expect((await loadSpec(folder, cache)).info.engine).toBe("fast");
  });

  test("of format 1 still open, but only for the code that built them", () => {
    const stored = join(repository, "test/stored/tokenizer-1.tables");
    expect(readCached(stored, "stored")?.loaded.description).toMatchObject({ family: "wordpiece", vocabSize: 400 });
    expect(readCached(stored, "other")).toBeUndefined();
  });
});
