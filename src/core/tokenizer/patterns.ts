const whitespace = String.raw`\s*[\r\n]+|\s+(?!\S)|\s+`;
const contraction = "(?i:'s|'t|'re|'ve|'m|'ll|'d)";
const lead = String.raw`[^\r\n\p{L}\p{N}]?`;
const upper = String.raw`[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`;
const lower = String.raw`[\p{Ll}\p{Lm}\p{Lo}\p{M}]`;

/** The regular expressions by which byte-level tokenizers split words, as `tokenizer.json` spells them. */
export const splitPatterns = {
  gpt2: String.raw`'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`,
  llama3: String.raw`${contraction}|${lead}\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|${whitespace}`,
  qwen: String.raw`${contraction}|${lead}\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|${whitespace}`,
  o200k: String.raw`${lead}${upper}*${lower}+${contraction}?|${lead}${upper}+${lower}*${contraction}?|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|${whitespace}`,
};

/** Qwen 3.5 keeps combining marks with their letters. */
export const qwen35Pattern = String.raw`${contraction}|${lead}[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|${whitespace}`;

/** DeepSeek splits three times. Its line breaks are the characters themselves. */
export const deepSeekPatterns = [
  String.raw`\p{N}{1,3}`,
  "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
  "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+",
];
