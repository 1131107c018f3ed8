// tiktoken's and Mistral's files, which rank byte strings and list no merges.
import { characterOfByte } from "../byte-spelling";
import { splitPatterns } from "../patterns";
import type { AddedTokenRule, RawFile } from "../tokenizer-json";
import { byteLevelPipeline } from "./pipelines";
import type { AutoSettings } from "./settings";

/** A file of ranks does not say how words are split. These are known by their number of ranks. */
export const patternsBySize = new Map([
  [50_256, splitPatterns.gpt2],
  [50_280, splitPatterns.gpt2],
  [100_256, splitPatterns.llama3],
  [128_000, splitPatterns.llama3],
  [151_643, splitPatterns.qwen],
  [199_998, splitPatterns.o200k],
]);

/** What a `tekken.json` from before 2025 leaves unsaid, as mistral-common has it. */
const EARLY_TEKKEN_TOKENS = [
  ...["<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]", "[TOOL_RESULTS]"],
  ...["[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]", "[IMG_END]", "[PREFIX]", "[MIDDLE]"],
  ...["[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]", "[TOOL_CONTENT]"],
];
const MOST_SPECIAL_TOKENS = 100_000;

export interface Tekken {
  config: { pattern: string; default_vocab_size?: number; default_num_special_tokens?: number };
  vocab: { token_bytes: string }[];
  special_tokens?: { rank: number; token_str: string }[] | null;
}

function spelled(base64: string): string {
  let text = "";
  for (const byte of Buffer.from(base64, "base64")) text += characterOfByte[byte];
  return text;
}

/** Every way to make a token of two others, the lowest-ranked token first. `tieBreak` orders one token's ways. */
export function mergesOf(ranks: Map<string, number>, tieBreak: (left: string) => number): [string, string][] {
  return [...ranks]
    .sort(([, a], [, b]) => a - b)
    .flatMap(([token]) => {
      const ways: [string, string][] = [];
      for (let cut = 1; cut < token.length; cut++) {
        const [left, right] = [token.slice(0, cut), token.slice(cut)];
        if (ranks.has(left) && ranks.has(right)) ways.push([left, right]);
      }
      return ways.sort(([a], [b]) => tieBreak(a) - tieBreak(b));
    });
}

function fileOf(ranks: Map<string, number>, pattern: string, special: string[], firstSpecialId: number): RawFile {
  const merges = mergesOf(ranks, (left) => ranks.get(left) as number);
  const added_tokens: AddedTokenRule[] = special.map((content, place) => ({
    id: firstSpecialId + place,
    content,
    special: true,
  }));
  const model = { type: "BPE" as const, ignore_merges: true, vocab: Object.fromEntries(ranks), merges };
  return { ...byteLevelPipeline(pattern), added_tokens, model };
}

/** Each line is a token in Base64 and its rank. */
export function readRanks(text: string): Map<string, number> {
  const ranks = new Map<string, number>();
  for (const [index, line] of text.split("\n").entries()) {
    const [, token, rank] = /^([A-Za-z0-9+/=]+) (\d+)\s*$/.exec(line) ?? [];
    if (token) ranks.set(spelled(token), Number(rank));
    else if (line.trim()) throw new Error(`its line ${index + 1} is not a token in Base64 and a rank`);
  }
  return ranks;
}

/** The config's tokens keep their ids, so the gaps between them are filled. */
export function fromRanks(
  ranks: Map<string, number>,
  pattern: string,
  { decoder, olderTokens, extra = [] }: AutoSettings,
): RawFile {
  const byId = new Map(decoder ?? olderTokens);
  const numSpecial = [...byId.keys()].reduce((most, id) => Math.max(most, id + 1 - ranks.size), 0);
  if (numSpecial > MOST_SPECIAL_TOKENS) throw new Error("its config gives a token an id far beyond its ranks");
  const special = Array.from({ length: numSpecial }, (_, place) => ranks.size + place).map(
    (id) => byId.get(id)?.content ?? `<|reserved_token_${id}|>`,
  );
  return fileOf(ranks, pattern, [...new Set([...special, ...extra.map(({ content }) => content)])], ranks.size);
}

/** The special tokens take the first ids, and the ranks follow. */
export function fromTekken({ config, vocab, special_tokens }: Tekken): RawFile {
  const listed =
    special_tokens?.toSorted((a, b) => a.rank - b.rank).map(({ token_str }) => token_str) ?? EARLY_TEKKEN_TOKENS;
  const numSpecial = config.default_num_special_tokens ?? listed.length;
  if (numSpecial < listed.length || numSpecial > MOST_SPECIAL_TOKENS)
    throw new Error("its number of special tokens does not fit their list");
  const special = Array.from({ length: numSpecial }, (_, id) => listed[id] ?? `<SPECIAL_${id}>`);
  const used = vocab.slice(0, (config.default_vocab_size ?? Infinity) - numSpecial);
  const ranks = new Map(used.map(({ token_bytes }, rank) => [spelled(token_bytes), numSpecial + rank]));
  const file = fileOf(ranks, config.pattern, special, 0);
  Object.assign(file.model?.vocab ?? {}, Object.fromEntries(special.map((token, id) => [token, id])));
  return file;
}
