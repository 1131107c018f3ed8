import { expect, test } from "vitest";
import { cli, cliJson } from "../../support/cli";
import { jsonl, scratchFile } from "../../support/files";
import goldens from "../train-tokenizer/goldens/trained.json";

const tokenizerOf = (file) => scratchFile("tokenizer.json", JSON.stringify(file));
const { vocab } = goldens.gpt2.model;
// With no merges, every byte is a token.
const bytes = tokenizerOf({ ...goldens.gpt2, model: { ...goldens.gpt2.model, merges: [] } });
const words = tokenizerOf({
  version: "1.0",
  added_tokens: [],
  normalizer: null,
  pre_tokenizer: { type: "WhitespaceSplit" },
  post_processor: null,
  decoder: null,
  model: {
    type: "WordPiece",
    unk_token: "[UNK]",
    continuing_subword_prefix: "##",
    max_input_chars_per_word: 100,
    vocab: { "[UNK]": 0, ab: 1, cd: 2, never: 3 },
  },
});
const data = scratchFile("a.jsonl", jsonl([{ text: "ab cd да" }, { text: null }, { text: "好" }]));

test("figures are given for all text and for each script", async () => {
  const { tokenizers, num_skipped } = await cliJson(["compare", data, "--tokenizer", bytes, "--tokenizer", words]);
  expect(num_skipped).toBe(1);
  expect(tokenizers).toMatchObject([
    {
      num_bytes: 13,
      num_tokens: 13,
      tokens_per_word: 13 / 4,
      unknown_rate: 0,
      byte_fallback_rate: 7 / 13,
      num_unused_tokens: Object.keys(vocab).length - new Set(Buffer.from("ab cd да好")).size,
      by_script: [
        { script: "Latin", num_tokens: 6, tokens_per_word: 3, byte_fallback_rate: 0 },
        { script: "Cyrillic", num_tokens: 4, byte_fallback_rate: 1 },
        { script: "Han", num_tokens: 3, tokens_per_word: null },
      ],
    },
    {
      bytes_per_token: 13 / 4,
      unknown_rate: 0.5,
      unused_share: 0.25,
      by_script: [{ unknown_rate: 0 }, { unknown_rate: 1 }, { unknown_rate: 1 }],
    },
  ]);
});

test("a single tokenizer is set beside the built-in one", async () => {
  const { stdout } = await cli(["compare", data, "--tokenizer", words]);
  expect(stdout).toMatch(/tokenizer\.json +4 +4 +3\.25 +1\.00 +50% +0% +25%\no200k_base/);
});
