// The obvious twin of the near-duplicate search: every pair of rows, on strings.
const NO_SPACES = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\u{10000}-\u{10ffff}]`;
const WORD = new RegExp(String.raw`${NO_SPACES}|(?:(?!${NO_SPACES})[\p{L}\p{M}\p{N}])+`, "gu");

export function gramsOf(text, length = 5) {
  const words = text.toLowerCase().match(WORD) ?? [];
  const count = Math.min(words.length, Math.max(1, words.length - length + 1));
  return new Set(Array.from({ length: count }, (_, start) => words.slice(start, start + length).join(" ")));
}

/** The indexes of the texts that are at least `threshold` alike with an earlier one. */
export function nearEarlier(texts, threshold = 0.8) {
  const holders = new Map();
  const sizes = [];
  const found = [];
  for (const [index, text] of texts.entries()) {
    const grams = gramsOf(text);
    const common = new Map();
    for (const gram of grams) {
      if (!holders.has(gram)) holders.set(gram, []);
      for (const other of holders.get(gram)) common.set(other, (common.get(other) ?? 0) + 1);
      holders.get(gram).push(index);
    }
    sizes.push(grams.size);
    if ([...common].some(([other, count]) => count / (grams.size + sizes[other] - count) >= threshold))
      found.push(index);
  }
  return found;
}
