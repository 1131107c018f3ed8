// Texts as hashes of their words. assembly/sketch.ts gives the same hashes, for the finder of repeats.

const UNSEEN = 0;
const GAP = 1;
const LETTER = 2;
/** A character of a script that has no spaces counts as a word. */
const WORD = 3;
const NO_SPACES =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}ー]/u;

/** For each UTF-16 unit, its lower case shifted left by two, and its class. Filled as units are met. */
const UNITS = new Uint32Array(0x10000);

export function classify(unit: number): number {
  const character = String.fromCharCode(unit);
  let kind = /[\p{L}\p{M}\p{N}]/u.test(character) ? (NO_SPACES.test(character) ? WORD : LETTER) : GAP;
  // A surrogate pair, an emoji or a rare Han character, is one word: its second half ends it.
  if (unit >= 0xd800 && unit < 0xe000) kind = unit < 0xdc00 ? LETTER : WORD;
  UNITS[unit] = (character.toLowerCase().charCodeAt(0) << 2) | kind;
  return UNITS[unit];
}

/** A bijection on 32 bits in which each input bit moves each output bit. */
export function mix(value: number): number {
  let hash = Math.imul(value ^ (value >>> 16), 0x7feb352d);
  hash = Math.imul(hash ^ (hash >>> 15), 0x846ca68b);
  return hash ^ (hash >>> 16);
}

const SEED = 0x2545f491;

/** A reusable list of word hashes: runs of letters and digits, in lower case. */
export class Words {
  hashes = new Int32Array(1024);
  length = 0;

  clear(): this {
    this.length = 0;
    return this;
  }

  addText(text: string): this {
    const hashes = this.reserve(text.length);
    let { length } = this;
    let hash = SEED;
    for (let index = 0; index < text.length; index++) {
      const unit = text.charCodeAt(index);
      let entry = UNITS[unit];
      if (entry === UNSEEN) entry = classify(unit);
      const kind = entry & 3;
      if (kind === LETTER) {
        hash = Math.imul(hash ^ entry, 0x9e3779b1);
        hash ^= hash >>> 15;
        continue;
      }
      if (kind === WORD && (unit & 0xfc00) === 0xdc00) hash = mix(hash ^ entry);
      if (hash !== SEED) hashes[length++] = hash;
      if (kind === WORD && (unit & 0xfc00) !== 0xdc00) hashes[length++] = mix(entry);
      hash = SEED;
    }
    if (hash !== SEED) hashes[length++] = hash;
    this.length = length;
    return this;
  }

  /** The hash of `count` words from `start`. Another `seed` gives an independent one. */
  gram(start: number, count: number, seed: number): number {
    const { hashes } = this;
    let hash = seed;
    for (let index = start; index < start + count; index++) {
      hash = Math.imul(hash ^ hashes[index], 0x85ebca6b);
      hash ^= hash >>> 13;
    }
    return hash;
  }

  private reserve(more: number): Int32Array {
    if (this.length + more > this.hashes.length) {
      const grown = new Int32Array(2 * (this.length + more));
      grown.set(this.hashes.subarray(0, this.length));
      this.hashes = grown;
    }
    return this.hashes;
  }
}
