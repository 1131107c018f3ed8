import { withRoom } from "../../io/grow";

/** Distinct words with their counts. Word `i` is `bytes[ends[i - 1], ends[i])`. Their order means nothing. */
export interface WordCounts {
  bytes: Uint8Array;
  ends: Uint32Array;
  counts: Float64Array;
}

/** Adds up the counts of several threads or machines. A `Map` would end at 2^24 words, and take ten times the memory. */
export class WordTable {
  private size = 0;
  private bytes = new Uint8Array(1 << 12);
  /** Word `i` is `bytes[offsets[i], offsets[i + 1])`. */
  private offsets = new Uint32Array(1 << 10);
  private counts = new Float64Array(1 << 10);
  /** Two numbers a slot: a word's hash, and its index plus one. */
  private slots = new Int32Array(2 << 10);

  add({ bytes, ends, counts }: WordCounts): void {
    for (let word = 0, start = 0; word < ends.length; start = ends[word++]) {
      this.addWord(bytes, start, ends[word], counts[word]);
    }
  }

  get words(): WordCounts {
    return {
      bytes: this.bytes.subarray(0, this.offsets[this.size]),
      ends: this.offsets.subarray(1, this.size + 1),
      counts: this.counts.subarray(0, this.size),
    };
  }

  private addWord(source: Uint8Array, start: number, end: number, count: number): void {
    let hash = 0x811c9dc5 | 0;
    for (let at = start; at < end; at++) hash = Math.imul(hash ^ source[at], 0x01000193);
    hash ^= hash >>> 15;
    const { slots } = this;
    const mask = slots.length - 1;
    let slot = (hash << 1) & mask;
    for (; slots[slot + 1] !== 0; slot = (slot + 2) & mask) {
      const word = slots[slot + 1] - 1;
      if (slots[slot] === hash && this.spells(word, source, start, end)) {
        this.counts[word] += count;
        return;
      }
    }
    let offset = this.offsets[this.size];
    this.bytes = withRoom(this.bytes, offset + end - start);
    this.offsets = withRoom(this.offsets, this.size + 2);
    this.counts = withRoom(this.counts, this.size + 1);
    for (let at = start; at < end; at++) this.bytes[offset++] = source[at];
    this.counts[this.size] = count;
    this.offsets[++this.size] = offset;
    slots[slot] = hash;
    slots[slot + 1] = this.size;
    if (3 * this.size > slots.length) this.rehash();
  }

  private spells(word: number, source: Uint8Array, start: number, end: number): boolean {
    let offset = this.offsets[word];
    if (this.offsets[word + 1] - offset !== end - start) return false;
    for (let at = start; at < end; at++) if (this.bytes[offset++] !== source[at]) return false;
    return true;
  }

  private rehash(): void {
    const old = this.slots;
    const slots = new Int32Array(old.length * 4);
    const mask = slots.length - 1;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let slot = (old[from] << 1) & mask;
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
      slots[slot] = old[from];
      slots[slot + 1] = old[from + 1];
    }
    this.slots = slots;
  }
}

/** The size of the text that the words were counted in. */
export function totalsOf({ ends, counts }: WordCounts): { numWords: number; numBytes: number } {
  let numWords = 0;
  let numBytes = 0;
  for (let word = 0, start = 0; word < ends.length; start = ends[word++]) {
    numWords += counts[word];
    numBytes += counts[word] * (ends[word] - start);
  }
  return { numWords, numBytes };
}
