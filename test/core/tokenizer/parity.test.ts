import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { applyFrame } from "../../../src/core/tokenizer/frame";
import { deepSeekPatterns, splitPatterns } from "../../../src/core/tokenizer/patterns";
import { packagedTokenizer } from "../../support/files";
import { added, fixture, variant } from "./small";
import { load, mismatches, mismatchesWithRust, rustTokenizer, someAddedTokens } from "./support";
import { awkwardTexts } from "./texts";

const byteLevel = (settings = {}) => ({
  type: "ByteLevel",
  add_prefix_space: false,
  trim_offsets: false,
  use_regex: false,
  ...settings,
});
const split = (Regex, behavior = "Isolated", invert = false) => ({
  type: "Split",
  pattern: { Regex },
  behavior,
  invert,
});
const inTurn = (...pretokenizers) => ({ pre_tokenizer: { type: "Sequence", pretokenizers } });
const normalizing = (...normalizers) => ({ normalizer: { type: "Sequence", normalizers } });
const metaspace = (prepend_scheme, split) => inTurn({ type: "Metaspace", replacement: "▁", prepend_scheme, split });
const markSpaces = { type: "Replace", pattern: { String: " " }, content: "▁" };
const llama2 = { ...normalizing({ type: "Prepend", prepend: "▁" }, markSpaces), pre_tokenizer: null };
const llama3 = inTurn(split(splitPatterns.llama3), byteLevel());
const bert = (lowercase) => ({
  type: "BertNormalizer",
  clean_text: true,
  handle_chinese_chars: true,
  strip_accents: null,
  lowercase,
});

const plainTokens = [added("<s>"), added("</s>"), added("\n\n", { special: false }), added("<s>a")];
const ruledTokens = [
  added("<s>", { lstrip: true }),
  added("</s>", { rstrip: true }),
  added("the", { single_word: true }),
  added("e\u0301s", { normalized: true }),
  added("a<s", { normalized: true }),
  added("[PAD]", { normalized: true }),
];
const withoutByte = ({ vocab, ...model }) => {
  const { Q: id, ...others } = vocab;
  return { ...model, vocab: { ...others, unused: id } };
};
const withUnmergedWords = ({ vocab, ...model }) => {
  const words = ["ĠXMLParser", "Ġinternationalization", "4567", "LL", "ä½łå¥½ä¸Ģ"].filter((word) => !(word in vocab));
  const size = Object.keys(vocab).length;
  return {
    ...model,
    ignore_merges: true,
    vocab: { ...vocab, ...Object.fromEntries(words.map((word, at) => [word, size + at])) },
  };
};

const fastKinds = {
  "GPT-2's pattern": ["byte-level", inTurn(byteLevel({ use_regex: true }))],
  "a space put first": ["byte-level", inTurn(byteLevel({ use_regex: true, add_prefix_space: true }))],
  "Llama 3's pattern and ignore_merges": ["byte-level", { ...llama3, model: withUnmergedWords }],
  "Qwen's pattern after NFC": [
    "byte-level",
    { ...normalizing({ type: "NFC" }), ...inTurn(split(splitPatterns.qwen), byteLevel()) },
  ],
  "o200k's pattern": ["byte-level", inTurn(split(splitPatterns.o200k, "Removed", true), byteLevel())],
  "DeepSeek's patterns": ["byte-level", inTurn(...deepSeekPatterns.map((pattern) => split(pattern)), byteLevel())],
  "single digits and a missing byte": [
    "byte-level",
    { ...inTurn({ type: "Digits", individual_digits: true }, byteLevel({ use_regex: true })), model: withoutByte },
  ],
  "added tokens with rules": ["byte-level", { ...llama3, ...normalizing({ type: "NFC" }), added_tokens: ruledTokens }],
  "Llama 2's normalizer": ["byte-fallback", llama2],
  "Llama 2's normalizer and added tokens with rules": ["byte-fallback", { ...llama2, added_tokens: ruledTokens }],
  "Gemma's normalizer": [
    "byte-fallback",
    { ...normalizing(markSpaces), pre_tokenizer: null, added_tokens: [added("▁▁"), added("\n")] },
  ],
  "Metaspace always": ["byte-fallback", metaspace("always", true)],
  "Metaspace first": ["byte-fallback", { ...metaspace("first", false), added_tokens: ruledTokens }],
  "Metaspace never": ["byte-fallback", metaspace("never", false)],
};

const otherKinds = {
  "an uncased WordPiece": ["wordpiece", normalizing(bert(true))],
  "an uncased WordPiece that keeps accents and joins Chinese": [
    "wordpiece",
    normalizing({ ...bert(true), strip_accents: false, handle_chinese_chars: false }),
  ],
  "a WordPiece with added tokens with rules": [
    "wordpiece",
    { ...normalizing(bert(true)), added_tokens: ruledTokens.slice(0, 3) },
  ],
  "a cased WordPiece": ["wordpiece", { ...normalizing(bert(false)), model: { max_input_chars_per_word: 12 } }],
  "a unigram model after NFKC": ["unigram", normalizing({ type: "NFKC" }, { type: "Nmt" })],
  ...Object.fromEntries(
    ["always", "never"].flatMap((scheme) =>
      [" ", "▁"].map((content) => [
        `a unigram model that makes ${JSON.stringify(content)} of runs of spaces and prepends ${scheme}`,
        [
          "unigram",
          {
            ...normalizing(
              { type: "Nmt" },
              { type: "NFKD" },
              { type: "StripAccents" },
              { type: "Strip", strip_left: false, strip_right: true },
              { type: "Replace", pattern: { Regex: " {2,}" }, content },
            ),
            ...metaspace(scheme, true),
          },
        ],
      ]),
    ),
  ),
  "a word-level model": ["wordpiece", { model: ({ vocab }) => ({ type: "WordLevel", vocab, unk_token: "[UNK]" }) }],
  "BPE with a prefix and a suffix": [
    "affixed",
    normalizing({ type: "NFD" }, { type: "StripAccents" }, { type: "Lowercase" }),
  ],
  "BPE with fused unknowns": ["byte-fallback", { model: { byte_fallback: false } }],
  "stripped text": ["byte-level", normalizing({ type: "Strip", strip_left: true, strip_right: true })],
  "runs of digits and punctuation": [
    "byte-level",
    inTurn({ type: "Digits", individual_digits: false }, { type: "Punctuation", behavior: "Contiguous" }, byteLevel()),
  ],
  ...Object.fromEntries(
    ["Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"].flatMap((behavior) =>
      [false, true].map((invert) => [
        `a split that is ${behavior}${invert ? " and inverted" : ""}`,
        ["byte-level", inTurn(split(String.raw`[\s\p{P}]`, behavior, invert), byteLevel())],
      ]),
    ),
  ),
};

/** Adds a step that changes nothing and that the fast engine does not know. */
const unrecognized = (parts) => ({
  ...parts,
  ...normalizing(...(parts.normalizer?.normalizers ?? []), { type: "Replace", pattern: { String: "?" }, content: "?" }),
});

const texts = [...awkwardTexts(400, ["<s>a", "[PAD]", "Q", "<s>", "</s>"]), " internationalization XMLParser 4567"];
const longTexts = [texts.join(""), "a".repeat(5000), " ".repeat(5000), "你好的世界".repeat(1000)];

async function expectParity(folder, engine, someTexts) {
  const tokenizer = await load(folder);
  expect(tokenizer.info.engine).toBe(engine);
  expect(await mismatchesWithRust(tokenizer, rustTokenizer(join(folder, "tokenizer.json")), someTexts)).toEqual([]);
}

describe.each(Object.entries(fastKinds))("with %s", (_, [name, parts]) => {
  test("the fast engine gives Rust's ids", () =>
    expectParity(variant(name, { added_tokens: plainTokens, ...parts }), "fast", [...texts, ...longTexts]));

  test("the general engine gives Rust's ids", () =>
    expectParity(variant(name, { added_tokens: plainTokens, ...unrecognized(parts) }), "general", texts.slice(0, 150)));
});

test.each(Object.entries(otherKinds))("%s gives Rust's ids", (_, [name, parts]) => {
  const isFast = (name === "wordpiece" && typeof parts.model !== "function") || name === "unigram";
  return expectParity(
    variant(name, { added_tokens: plainTokens, ...parts }),
    isFast ? "fast" : "general",
    texts.slice(0, 200),
  );
});

describe.each(["llama3_1", "qwen3", "llama2"])("the real %s", async (name) => {
  const tokenizer = await load(packagedTokenizer(name));
  const rust = rustTokenizer(join(packagedTokenizer(name), "tokenizer.json"));
  const probes = awkwardTexts(300, someAddedTokens(tokenizer), 2);

  test("gives Rust's ids, from the fast engine", async () => {
    expect(tokenizer.info).toMatchObject({ engine: "fast", vocab_size: rust.getVocabSize(true) });
    expect(await mismatchesWithRust(tokenizer, rust, probes)).toEqual([]);
  });

  test("decodes as Rust does, even a part of a character", async () => {
    const batches = probes.map((text) => [...tokenizer.encode(text).subarray(1, 12)]);
    expect(batches.map(tokenizer.decode)).toEqual(await rust.decodeBatch(batches, false));
  });

  test("frames a pair as Rust does", async () => {
    const framed = applyFrame(tokenizer.frames.pair, tokenizer.encode("one"), tokenizer.encode("two three"));
    const expected = await rust.encode("one", "two three", { addSpecialTokens: true });
    expect([[...framed.ids], [...framed.typeIds]]).toEqual([expected.getIds(), expected.getTypeIds()]);
  });

  test("counts a lone surrogate as U+FFFD", () => {
    expect(tokenizer.encode("a\ud800 b")).toEqual(tokenizer.encode("a\ufffd b"));
  });
});

describe("a SentencePiece model", () => {
  const golden = JSON.parse(readFileSync(join(import.meta.dirname, "goldens/sentencepiece.json"), "utf8"));

  test.each(Object.keys(golden.ids))("%s gives sentencepiece's ids", async (name) => {
    const tokenizer = await load(fixture(`${name}.model`));
    expect(tokenizer.wasm !== undefined).toBe(name.endsWith("-style"));
    expect(mismatches(tokenizer, golden.texts, golden.ids[name])).toEqual([]);
  });

  test("names its own special tokens", async () => {
    const { config, frames } = await load(fixture("mapped-unigram.model"));
    expect(config.specialTokens).toEqual({ eos_token: "</s>", pad_token: "<pad>", unk_token: "<unk>" });
    expect([...applyFrame(frames.single, [7]).ids]).toEqual([7, 2]);
  });
});

describe("spans", () => {
  const covered = (tokenizer, text) => {
    const { spans } = tokenizer.encodeWithSpans(text);
    return spans && Array.from(spans.starts, (start, index) => text.slice(start, spans.ends[index]));
  };

  test.each(
    Object.entries(fastKinds)
      .slice(0, 7)
      .filter(([, [, parts]]) => !parts.normalizer),
  )("with %s are the same from both engines", async (_, [name, parts]) => {
    const [fast, general] = await Promise.all(
      [parts, unrecognized(parts)].map((each) => load(variant(name, { added_tokens: plainTokens, ...each }))),
    );
    for (const text of texts.slice(0, 100).filter((text) => !text.includes("Q"))) {
      expect(covered(fast, text)).toEqual(covered(general, text));
    }
  });

  test("are Rust's offsets", async () => {
    const folder = variant("byte-level", { ...llama3, added_tokens: plainTokens });
    const [tokenizer, rust] = [await load(folder), rustTokenizer(join(folder, "tokenizer.json"))];
    for (const text of texts.slice(0, 100)) {
      const offsets = (await rust.encode(text)).getOffsets();
      expect(covered(tokenizer, text)).toEqual(offsets.map(([start, end]) => [...text].slice(start, end).join("")));
    }
  });

  test("give each byte of a character all of it, and the space put first nothing", async () => {
    const tokenizer = await load(variant("byte-fallback", { ...llama2, added_tokens: plainTokens }));
    expect(covered(tokenizer, "𠀀<s>Q")).toEqual(["", "𠀀", "𠀀", "𠀀", "𠀀", "<s>", "", "Q"]);
  });

  test("point into the text as it was before NFC", async () => {
    const tokenizer = await load(variant("byte-level", fastKinds["Qwen's pattern after NFC"][1]));
    expect(covered(tokenizer, "1e\u03012")).toEqual(["1", "e\u0301", "2"]);
  });

  test("are absent where a normalizer has changed the text beyond tracing", async () => {
    const tokenizer = await load(variant("wordpiece", normalizing(bert(true))));
    expect(covered(tokenizer, "the  a")).toEqual(["the", "a"]);
    expect(covered(tokenizer, "The a")).toBeUndefined();
  });
});

test("ids stay right when the cache of words fills up and is cleared", async () => {
  const folder = variant("byte-level", { ...llama3, model: withUnmergedWords });
  const [tokenizer, rust] = [await load(folder), rustTokenizer(join(folder, "tokenizer.json"))];
  const word = (index) => ` ${index.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[digit])}internat`;
  const crowd = Array.from({ length: 300_000 }, (_, index) => word(index)).join("");
  const firstCount = tokenizer.count(crowd);
  expect(tokenizer.encode(crowd).length).toBe(firstCount);
  expect(await mismatchesWithRust(tokenizer, rust, [crowd.slice(-50_000), ...texts])).toEqual([]);
});
