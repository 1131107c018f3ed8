import fc from "fast-check";
import { expect, test } from "vitest";
import { characterOfByte, spell } from "../../../src/core/tokenizer/byte-spelling";
import { splitters } from "../../../src/core/tokenizer/fast/splitters";
import { eachDigit } from "../../../src/core/tokenizer/patterns";
import { scratchFile } from "../../support/files";
import { load, mismatchesWithRust, rustTokenizer } from "./support";
import { awkwardTexts } from "./texts";

const asInFiles = {
  "tiktoken's cl100k": [
    String.raw`'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*|\s*[\r\n]|\s+(?!\S)|\s+`,
  ],
  "Mistral's file": [
    String.raw`[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+`,
  ],
  "Seed-Coder's file": [
    "(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\\p{L}\\p{N}]?\\p{L}+|\\p{N}{1}| ?[^\\s\\p{L}\\p{N}\r\n]+|\\s*[\r\n]+|\\s+(?!\\S)|\\s+",
  ],
  "BLOOM's file": [String.raw` ?[^(\s|[.,!?…。，、।۔،])]+`],
};
const cases = [
  ...Object.entries(splitters).map(([name, { patterns }]) => [name, patterns]),
  ...Object.entries(asInFiles),
];

// One character of each kind that a rule tells apart, so that every short neighbourhood comes up.
const unit = fc.constantFrom(..."   \n\n\r\taAsl'1.,(/`$#\x01\x7féÉſ一。\xa0\u0301٣", "re", "12");
const texts = [
  ...fc.sample(fc.string({ unit, maxLength: 150, size: "max" }), { numRuns: 300, seed: 1, unbiased: true }),
  ...awkwardTexts(100),
];

const stepOf = (Regex) =>
  Regex === eachDigit
    ? { type: "Digits", individual_digits: true }
    : { type: "Split", pattern: { Regex }, behavior: "Isolated", invert: false };

function fileWith(patterns, words) {
  const bytes = { type: "ByteLevel", add_prefix_space: false, trim_offsets: false, use_regex: false };
  const vocab = Object.fromEntries([...new Set([...characterOfByte, ...words])].map((token, id) => [token, id]));
  const json = {
    pre_tokenizer: { type: "Sequence", pretokenizers: [...patterns.map(stepOf), bytes] },
    model: { type: "BPE", vocab, merges: [], ignore_merges: true },
  };
  return scratchFile("tokenizer.json", JSON.stringify(json));
}

/** The texts' pieces, by Rust's number for the word of each byte. */
async function piecesOf(patterns) {
  const encodings = await rustTokenizer(fileWith(patterns, [])).encodeBatch(texts, { addSpecialTokens: false });
  return encodings.flatMap((encoding, index) => {
    const [pieces, spelled] = [[], spell(texts[index])];
    for (const [at, word] of encoding.getWordIds().entries()) pieces[word] = (pieces[word] ?? "") + spelled[at];
    return pieces.filter((piece) => piece.length < 128);
  });
}

// With every piece a token of its own, a cut in a wrong place cannot give the right ids.
test.each(cases.filter(([, patterns]) => patterns.length > 0))(
  "the fast engine cuts text exactly where Rust does with %s",
  async (_, patterns) => {
    const file = fileWith(patterns, await piecesOf(patterns));
    const tokenizer = await load(file);
    expect(tokenizer.info.engine).toBe("fast");
    expect(await mismatchesWithRust(tokenizer, rustTokenizer(file), texts)).toEqual([]);
  },
);
