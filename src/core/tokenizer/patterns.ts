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

const singleDigits = (pattern: string): string => pattern.replace("{1,3}", "");
const tekken = singleDigits(splitPatterns.o200k).replaceAll(`${contraction}?`, "");

/** llama.cpp's stand-in for o200k and its kin, which tells capitals from small letters only in ASCII. */
const byAsciiCase = (pattern: string): string =>
  pattern
    .replaceAll(upper, String.raw`(?:(?![a-z])\p{L})`)
    .replaceAll(lower, String.raw`(?:(?![A-Z])\p{L})`)
    .replaceAll(contraction, "(?:'[sStTmMdD]|'[rRvV][eE]|'[lL][lL])");

/** More such expressions, with which no new tokenizer is trained here. */
export const otherPatterns = {
  qwen35: String.raw`${contraction}|${lead}[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|${whitespace}`,
  seedCoder: splitPatterns.qwen.replace(String.raw`\p{N}]+[\r\n]*`, String.raw`\p{N}\r\n]+`),
  o200kSingleDigits: singleDigits(splitPatterns.o200k),
  tekken,
  asciiO200k: byAsciiCase(splitPatterns.o200k),
  asciiTekken: byAsciiCase(tekken),
  bloom: String.raw` ?[^(\s|.,!?…。，、।۔،)]+`,
};

/** A step of its own in a `tokenizer.json`, `Digits`, makes each digit a piece. */
export const eachDigit = String.raw`\p{N}`;
const threeDigits = "[0-9][0-9][0-9]";

/** llama.cpp's splits for Falcon, and for a file that names none. */
export const falconPatterns = ["[\\p{P}$+<=>^~|`]+", splitPatterns.gpt2, threeDigits];
export const unnamedPatterns = [String.raw`[\p{P}$+<=>^~|]+`, splitPatterns.gpt2, String.raw`\p{N}+`, threeDigits];

/** Parts of patterns that some files spell otherwise, and how they are spelled above. */
const respellings: [other: string, usual: string][] = [
  ["'(?i:[sdmt]|ll|ve|re)", contraction],
  [String.raw`${lead}+\p{L}+`, String.raw`${lead}\p{L}+`],
  [String.raw`\p{N}]++[\r\n]*`, String.raw`\p{N}]+[\r\n]*`],
  [String.raw`|\s*[\r\n]|`, String.raw`|\s*[\r\n]+|`],
  [String.raw`|\p{N}{1}|`, String.raw`|\p{N}|`],
  ["[.,!?…。，、।۔،])]+", ".,!?…。，、।۔،)]+"],
];

/** Equal for two spellings of one pattern. */
export function usualSpelling(pattern: string): string {
  const escaped = pattern.replaceAll("\r", "\\r").replaceAll("\n", "\\n");
  return respellings.reduce((text, [other, usual]) => text.replace(other, usual), escaped);
}

/** DeepSeek splits three times. Its line breaks are the characters themselves. */
export const deepSeekPatterns = [
  String.raw`\p{N}{1,3}`,
  "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
  "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+",
];
