import { isUtf8 } from "node:buffer";
import type { TokenizerFigures } from "../../contracts/prepare";
import { fallbackByte } from "../../core/tokenizer/byte-spelling";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import { NO_SCRIPT, SCRIPTS, type ScriptRun, UNSPACED } from "./scripts";

const [BYTES, WORDS, TOKENS, UNKNOWN, FALLBACK, WHOLE] = [0, 1, 2, 3, 4, 5];
/** The sums of one script. `WHOLE`, `UNKNOWN` and `FALLBACK` are also the three kinds of token. */
const WIDTH = 6;
const ALL_SCRIPTS = SCRIPTS.length * WIDTH;

/** What one thread saw of one tokenizer. */
export interface Usage {
  /** `WIDTH` sums for each script, then for all text. */
  sums: Float64Array;
  /** By id: 0 for a token that never occurred. */
  seen: Uint8Array;
}

/** Tallies how a tokenizer cuts texts. */
export class UsageCounter implements Usage {
  readonly sums = new Float64Array(ALL_SCRIPTS + WIDTH);
  readonly seen: Uint8Array;

  constructor(private readonly tokenizer: Tokenizer) {
    this.seen = new Uint8Array(tokenizer.info.vocab_size);
  }

  add(text: string, runs: ScriptRun[]): void {
    const { tokenizer, sums } = this;
    const { ids, spans } = runs.length > 1 ? tokenizer.encodeWithSpans(text) : { ids: tokenizer.encode(text) };
    this.tally(ids, ALL_SCRIPTS);
    let token = 0;
    let start = 0;
    for (const { script, end, numBytes, numWords } of runs) {
      for (const base of [script * WIDTH, ALL_SCRIPTS]) {
        sums[base + BYTES] += numBytes;
        sums[base + WORDS] += numWords;
      }
      if (spans) {
        const first = token;
        while (token < ids.length && spans.ends[token] <= end) token++;
        this.tally(ids.subarray(first, token), script * WIDTH);
      } else this.tally(runs.length > 1 ? tokenizer.encode(text.slice(start, end)) : ids, script * WIDTH);
      start = end;
    }
  }

  private tally(ids: Uint32Array, base: number): void {
    const { seen, sums } = this;
    sums[base + TOKENS] += ids.length;
    for (let index = 0; index < ids.length; index++) {
      const id = ids[index];
      const kind = seen[id] || this.kindOf(id);
      // A run that was encoded on its own can hold tokens that the whole text does not.
      if (base === ALL_SCRIPTS) seen[id] = kind;
      sums[base + kind]++;
    }
  }

  /** A byte-level vocabulary has no `<0xE4>`: its fallback is a token that holds only a part of a character. */
  private kindOf(id: number): number {
    const { tokenizer } = this;
    if (id === tokenizer.unknownId) return UNKNOWN;
    const isByte = fallbackByte(tokenizer.idToToken(id) ?? "") !== undefined;
    return isByte || !isUtf8(tokenizer.tokenBytes(id)) ? FALLBACK : WHOLE;
  }
}

const ratio = (part: number, whole: number): number | null => (whole > 0 ? part / whole : null);

/** Joins what the threads saw. */
export function figuresOf(tokenizer: TokenizerFigures["tokenizer"], usages: Usage[]): TokenizerFigures {
  const sum = (index: number): number => usages.reduce((total, { sums }) => total + sums[index], 0);
  const figuresAt = (base: number): Omit<TokenizerFigures["by_script"][number], "script"> => ({
    num_bytes: sum(base + BYTES),
    num_words: sum(base + WORDS),
    num_tokens: sum(base + TOKENS),
    bytes_per_token: ratio(sum(base + BYTES), sum(base + TOKENS)),
    tokens_per_word: ratio(sum(base + TOKENS), sum(base + WORDS)),
    unknown_rate: ratio(sum(base + UNKNOWN), sum(base + TOKENS)),
    byte_fallback_rate: ratio(sum(base + FALLBACK), sum(base + TOKENS)),
  });
  const byScript = SCRIPTS.map((script, index) => ({
    script,
    ...figuresAt(index * WIDTH),
    ...(UNSPACED.has(script) || script === NO_SCRIPT ? { tokens_per_word: null } : {}),
  }));
  let numUsed = 0;
  for (let id = 0; id < usages[0].seen.length; id++) if (usages.some(({ seen }) => seen[id] !== 0)) numUsed++;
  const numUnused = tokenizer.vocab_size - numUsed;
  return {
    tokenizer,
    ...figuresAt(ALL_SCRIPTS),
    num_unused_tokens: numUnused,
    unused_share: numUnused / tokenizer.vocab_size,
    by_script: byScript.filter((figures) => figures.num_bytes > 0).sort((a, b) => b.num_bytes - a.num_bytes),
  };
}
