import fc from "fast-check";
import { expect, test } from "vitest";
import { characterOfByte } from "../../../src/core/tokenizer/byte-spelling";
import { createTokenizer, tokenizerSpecFromBytes } from "../../../src/core/tokenizer/load";
import { deepSeekPatterns, splitPatterns } from "../../../src/core/tokenizer/patterns";
import { createPreTokenizer } from "../../../src/core/tokenizer/steps/pre-tokenizers";
import { assetsFolder, mismatches } from "./support";

const byteLevel = (use_regex) => ({ type: "ByteLevel", add_prefix_space: false, use_regex });
const splitting = (...patterns) => [
  ...patterns.map((Regex) => ({ type: "Split", pattern: { Regex }, behavior: "Isolated" })),
  byteLevel(false),
];
const preTokenizers = {
  ...Object.fromEntries(Object.entries(splitPatterns).map(([name, pattern]) => [name, splitting(pattern)])),
  deepseek: splitting(...deepSeekPatterns),
  smollm: [{ type: "Digits", individual_digits: true }, byteLevel(true)],
};

// One character of each kind that a rule tells apart, so that every short neighbourhood comes up.
const unit = fc.constantFrom(..."   \n\n\r\taAsl'1.(/\x01\x7fé一\xa0\u0301٣", "re");
const texts = fc.sample(fc.string({ unit, maxLength: 150, size: "max" }), { numRuns: 400, seed: 1, unbiased: true });

// With every piece a token of its own, a cut in a wrong place cannot give the right ids.
test.each(Object.entries(preTokenizers))("the fast engine cuts text exactly where %s does", async (name, steps) => {
  const split = createPreTokenizer(steps);
  const pieces = texts.map((text) => split(text, true));
  const vocab = Object.fromEntries(
    [...new Set([...characterOfByte, ...pieces.flat()])].map((token, id) => [token, id]),
  );
  const json = {
    pre_tokenizer: { type: "Sequence", pretokenizers: steps },
    model: { vocab, merges: [], ignore_merges: true },
  };
  const tokenizer = await createTokenizer(
    await tokenizerSpecFromBytes(Buffer.from(JSON.stringify(json)), name, { assetsFolder }),
  );
  expect(tokenizer.info.engine).toBe("fast");
  expect(
    mismatches(
      tokenizer,
      texts,
      pieces.map((words) => words.map((word) => vocab[word])),
    ),
  ).toEqual([]);
});
