// What a thread keeps of each row, so that repeats can be found when all rows have been seen.
import { isObject, type Json, keysOf } from "../../../json/value";
import { type DataRecord, examplesOf, type Media } from "../../records/record";
import { isSystem, type Passage } from "../passages";
import { mix, Words } from "../words";
import { GramSet } from "./gram-set";
import { hashPrompt } from "./prompt-hash";
import { hashValue, lastHash } from "./value-hash";

export const NUM_BANDS = 12;
/** A row's keys: the two halves of its record's hash and of its prompt's, then one for each band. 0 means none. */
export const PROMPT_KEY = 2;
export const FIRST_BAND = 4;
const NUM_KEYS = FIRST_BAND + NUM_BANDS;

export interface RepeatSettings {
  /** Absent when only exact repeats are wanted. */
  near?: { threshold: number; gramLength: number };
  /** Whose prompts are compared. Pairs and labelled answers share their prompts by design: `answers` leaves them out. */
  prompts?: "answers" | "all";
}

/** Columns that a processor or a collator may give the model, though they are in no record. */
export const OTHER_INPUTS =
  /^(?:\w*_)?(?:image|img|photo|picture|video|frame|audio|speech|wav)s?_?(?:\d+|paths?|urls?|files?|names?|ids?|bytes|base64)?$|^(?:pixel_values\w*|input_(?:features|values)|(?:token_type|position|decoder_input)_ids|objects)$/i;

/** Those that the record has as its media count through it, whatever their column's name. */
function otherInputs(row: Json, { media }: { media?: Media[] }): Json[] {
  if (!isObject(row)) return [];
  const keys = keysOf(row).filter((key) => OTHER_INPUTS.test(key));
  if (keys.length === 0) return keys;
  const isMedia = (key: string): boolean =>
    media?.some(({ place }) => "path" in place && place.path.split("[")[0] === key) ?? false;
  return keys
    .filter((key) => row[key] !== null && !isMedia(key))
    .sort()
    .map((key) => row[key] as Json);
}

/** The rows of one chunk. */
export interface Fingerprints {
  /** Key by key: all rows' first key, then all rows' second. */
  keys: Int32Array;
  /** Each row's distinct n-grams, one row after another. */
  grams: Int32Array;
  numGrams: Uint32Array;
}

/** As many minima in a band as still leave a pair at the threshold a 99% chance to share one of the bands. */
function bandSize(threshold: number): number {
  const size = Math.log(1 - 0.01 ** (1 / NUM_BANDS)) / Math.log(Math.min(threshold, 0.9));
  return Math.max(1, Math.floor(size));
}

export class Fingerprinter {
  private readonly words = new Words();
  private readonly seen = new GramSet();
  private readonly minima: Int32Array;
  /** For each bin, the first round that reached it. */
  private readonly rounds: Int32Array;
  private grams = new Int32Array(1 << 16);
  private gramsEnd = 0;
  private keys = new Int32Array(0);
  private numGrams = new Uint32Array(0);

  constructor(private readonly settings: RepeatSettings) {
    this.minima = new Int32Array(settings.near ? NUM_BANDS * bandSize(settings.near.threshold) : 0);
    this.rounds = new Int32Array(this.minima.length);
  }

  start(numRows: number): void {
    this.keys = new Int32Array(numRows * (this.settings.near ? NUM_KEYS : FIRST_BAND));
    this.numGrams = new Uint32Array(numRows);
    this.gramsEnd = 0;
  }

  add(index: number, { value, record }: { value: Json; record: DataRecord }, passages: Passage[]): void {
    const numRows = this.numGrams.length;
    const [example] = examplesOf(record);
    const media = "media" in example ? example.media : undefined;
    const others = otherInputs(value, { media });
    if (others.length > 0) hashValue(others);
    const [low, high] = others.length > 0 ? lastHash : [0, 0];
    hashValue(record);
    this.keys[index] = lastHash[0] ^ low || 1;
    this.keys[numRows + index] = lastHash[1] ^ high;
    const { prompts } = this.settings;
    if ((prompts === "all" || (prompts && record === example)) && hashPrompt(record, passages)) {
      this.keys[PROMPT_KEY * numRows + index] = lastHash[0] ^ low || 1;
      this.keys[(PROMPT_KEY + 1) * numRows + index] = lastHash[1] ^ high;
    }
    if (!this.settings.near) return;
    const words = this.words.clear();
    if (record.kind === "tokenized") words.addIds(record.inputIds);
    // A long system prompt that all rows share would make them all alike.
    for (const { role, text } of passages) if (!isSystem(role)) words.addText(text);
    if (words.length === 0) return;
    const start = this.gramsEnd;
    // Answers to one prompt under opposite labels are meant to be alike, and so are questions about different images.
    if (media) hashValue(media.map(({ source }) => source));
    const seed = (record.kind === "unpaired" && !record.label ? 2 : 1) ^ (media ? lastHash[0] : 0) ^ low;
    this.addGrams(Math.min(words.length, this.settings.near.gramLength), seed);
    this.numGrams[index] = this.gramsEnd - start;
    this.sketch(start);
    const size = this.minima.length / NUM_BANDS;
    for (let band = 0; band < NUM_BANDS; band++) {
      let key = 0;
      for (let bin = band * size; bin < (band + 1) * size; bin++) key = mix(key ^ this.minima[bin]);
      this.keys[(FIRST_BAND + band) * numRows + index] = key || 1;
    }
  }

  finish(): Fingerprints {
    return { keys: this.keys, grams: this.grams.slice(0, this.gramsEnd), numGrams: this.numGrams };
  }

  private addGrams(length: number, seed: number): void {
    const { words, seen } = this;
    const count = words.length - length + 1;
    if (this.gramsEnd + count > this.grams.length) {
      const grown = new Int32Array(2 * (this.gramsEnd + count));
      grown.set(this.grams);
      this.grams = grown;
    }
    const { grams } = this;
    let end = this.gramsEnd;
    seen.reset(count);
    for (let start = 0; start < count; start++) {
      const gram = words.gram(start, length, seed) || 1;
      if (seen.add(gram)) grams[end++] = gram;
    }
    this.gramsEnd = end;
  }

  /**
   * MinHash at one hash a gram, after Dahlgaard, Knudsen and Thorup's fast similarity sketching: each round throws the
   * grams into bins, and a bin keeps the least hash of the first round that reaches it.
   */
  private sketch(start: number): void {
    const { grams, gramsEnd, minima, rounds } = this;
    const numBins = minima.length;
    minima.fill(2 ** 31 - 1);
    rounds.fill(0);
    for (let round = 1, firstEmpty = 0; firstEmpty < numBins; round++) {
      const seed = Math.imul(round, 0x9e3779b1);
      // Masks of all ones stand in for branches, which could not be predicted.
      for (let index = start; index < gramsEnd; index++) {
        const hash = mix(grams[index] ^ seed);
        const bin = ((hash & 0xffff) * numBins) >>> 16;
        const first = rounds[bin] | (round & ((rounds[bin] - 1) >> 31));
        const least = minima[bin];
        rounds[bin] = first;
        minima[bin] = least ^ ((least ^ hash) & (((hash >> 1) - (least >> 1)) >> 31) & ~((first - round) >> 31));
      }
      while (firstEmpty < numBins && rounds[firstEmpty] !== 0) firstEmpty++;
    }
  }
}
