// Finds evaluation prompts inside rows, by the share of each prompt's word n-grams that a row holds.
import type { Position } from "../../contracts/problem";
import type { Passage } from "./passages";
import { Words } from "./words";

/** Two hashes of 32 bits name a gram: one alone would match by chance in a large dataset. */
const [FIRST, SECOND] = [0x1b873593, 0x6a09e667];
/** A prompt shorter than this is too common a phrase to look for inside a text; it must be a whole turn. */
const FEWEST_WORDS = 5;

/** A gram of more prompts than this is an instruction that they share. It tells none of them apart, and is not counted. */
const MOST_PROMPTS_PER_GRAM = 20;

/** Plain data, in memory that threads share. */
export interface EvaluationIndex {
  threshold: number;
  /** The lengths of the grams: the usual one, and those of shorter prompts, each of which is one gram. */
  gramLengths: number[];
  /** Open addressing, with three numbers in a slot: the two hashes, and the first posting plus one, or -1 for none. */
  slots: Int32Array;
  /** Two numbers each: the prompt, and the next posting plus one, or -1. */
  postings: Int32Array;
  /** Three numbers each: the count of its grams that count, the file, and the row. */
  prompts: Int32Array;
  files: string[];
}

function shared(length: number): Int32Array {
  return new Int32Array(new SharedArrayBuffer(4 * length));
}

export function indexPrompts(
  prompts: { text: string; file: string; row: number }[],
  gramLength: number,
  threshold: number,
): EvaluationIndex {
  const words = new Words();
  const numGrams = prompts.reduce(
    (sum, { text }) => sum + Math.max(1, words.clear().addText(text).length - gramLength + 1),
    0,
  );
  const capacity = 2 ** Math.ceil(Math.log2(2 * numGrams + 2));
  const files = [...new Set(prompts.map(({ file }) => file))];
  const index = {
    threshold,
    files,
    slots: shared(3 * capacity),
    postings: shared(2 * numGrams),
    prompts: shared(3 * prompts.length),
  };
  const lengths = new Set([gramLength]);
  const numPrompts = new Int32Array(capacity);
  const seen = new Set<string>();
  const slotsOf = prompts.map(({ text }) => {
    const length = Math.min(gramLength, words.clear().addText(text).length);
    const whole = `${words.gram(0, words.length, FIRST)} ${words.gram(0, words.length, SECOND)}`;
    if (length === 0 || seen.has(whole)) return new Int32Array(0);
    seen.add(whole);
    if (length >= FEWEST_WORDS) lengths.add(length);
    const own = new Set<number>();
    for (let start = 0; start + length <= words.length; start++) {
      const slot = slotOf(index.slots, words, start, length);
      index.slots.set([words.gram(start, length, FIRST), words.gram(start, length, SECOND), -1], slot);
      own.add(slot);
    }
    for (const slot of own) numPrompts[slot / 3]++;
    return Int32Array.from(own);
  });
  let numPostings = 0;
  for (const [prompt, { file, row }] of prompts.entries()) {
    // A prompt that has only common grams keeps its rarest.
    const rarest = slotsOf[prompt].reduce((least, slot) => Math.min(least, numPrompts[slot / 3]), Infinity);
    const counted = slotsOf[prompt].filter((slot) => numPrompts[slot / 3] <= Math.max(MOST_PROMPTS_PER_GRAM, rarest));
    index.prompts.set([counted.length, files.indexOf(file), row], 3 * prompt);
    for (const slot of counted) {
      index.postings.set([prompt, index.slots[slot + 2]], 2 * numPostings++);
      index.slots[slot + 2] = numPostings;
    }
  }
  return { ...index, gramLengths: [...lengths] };
}

/** The slot that holds a gram, or the empty one where it belongs. */
function slotOf(slots: Int32Array, words: Words, start: number, length: number): number {
  const hash = words.gram(start, length, FIRST);
  const mask = slots.length / 3 - 1;
  for (let place = hash & mask; ; place = (place + 1) & mask) {
    const slot = 3 * place;
    if (slots[slot + 2] === 0 || (slots[slot] === hash && slots[slot + 1] === words.gram(start, length, SECOND)))
      return slot;
  }
}

export interface Overlap {
  at: Position;
  share: number;
  numGrams: number;
  passage: Passage;
}

export class OverlapFinder {
  private readonly words = new Words();
  private readonly hits: Uint32Array;

  constructor(private readonly index: EvaluationIndex) {
    this.hits = new Uint32Array(index.prompts.length / 3);
  }

  /** The prompt of which the row holds the largest share, if that reaches the threshold. */
  find(passages: Passage[]): Overlap | undefined {
    const { slots, postings, prompts, files, threshold, gramLengths } = this.index;
    const { words, hits } = this;
    const matched = new Map<number, Passage>();
    for (const passage of passages) {
      const look = (start: number, length: number): void => {
        const slot = slotOf(slots, words, start, length);
        if (slots[slot + 2] > 0 && !matched.has(slot)) matched.set(slot, passage);
      };
      words.clear().addText(passage.text);
      if (words.length < FEWEST_WORDS && (passage.role === "user" || passage.role === "text")) look(0, words.length);
      for (const length of gramLengths)
        for (let start = 0; start + length <= words.length; start++) look(start, length);
    }
    let best: Overlap | undefined;
    const touched: number[] = [];
    for (const [slot, passage] of matched) {
      for (let posting = slots[slot + 2]; posting > 0; posting = postings[2 * posting - 1]) {
        const prompt = postings[2 * posting - 2];
        if (hits[prompt]++ === 0) touched.push(prompt);
        const numGrams = prompts[3 * prompt];
        const share = hits[prompt] / numGrams;
        if (share >= threshold && share > (best?.share ?? 0))
          best = {
            share,
            numGrams,
            passage,
            at: { file: files[prompts[3 * prompt + 1]], row: prompts[3 * prompt + 2] },
          };
      }
    }
    for (const prompt of touched) hits[prompt] = 0;
    return best;
  }
}
