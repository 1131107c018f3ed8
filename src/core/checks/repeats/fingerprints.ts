// What a thread keeps of each row, so that repeats can be found when all rows have been seen.
import { isObject, type Json, keysOf } from "../../../json/value";
import { type DataRecord, examplesOf, type Media } from "../../records/record";
import { isSystem, type Passage } from "../passages";
import { hashPrompt } from "./prompt-hash";
import { NUM_BANDS, Sketcher } from "./sketcher";
import { hashValue, lastHash } from "./value-hash";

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

export class Fingerprinter {
  private readonly sketcher?: Sketcher;
  private grams = new Int32Array(1 << 16);
  private gramsEnd = 0;
  private keys = new Int32Array(0);
  private numGrams = new Uint32Array(0);

  constructor(
    private readonly settings: RepeatSettings,
    assetsFolder: string,
  ) {
    this.sketcher = settings.near && new Sketcher(settings.near, assetsFolder);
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
    const { sketcher } = this;
    if (!sketcher) return;
    let texts = "";
    // A long system prompt that all rows share would make them all alike.
    for (const { role, text } of passages) if (!isSystem(role)) texts += `${text} `;
    if ((record.kind === "tokenized" ? sketcher.readIds(record.inputIds) : sketcher.readText(texts)) === 0) return;
    // Answers to one prompt under opposite labels are meant to be alike, and so are questions about different images.
    if (media) hashValue(media.map(({ source }) => source));
    const seed = (record.kind === "unpaired" && !record.label ? 2 : 1) ^ (media ? lastHash[0] : 0) ^ low;
    this.addGrams(index, sketcher.sketch(seed));
    for (let band = 0; band < NUM_BANDS; band++)
      this.keys[(FIRST_BAND + band) * numRows + index] = sketcher.bands[band];
  }

  finish(): Fingerprints {
    return { keys: this.keys, grams: this.grams.slice(0, this.gramsEnd), numGrams: this.numGrams };
  }

  private addGrams(index: number, grams: Uint32Array): void {
    const start = this.gramsEnd;
    this.numGrams[index] = grams.length;
    this.gramsEnd += grams.length;
    if (this.gramsEnd > this.grams.length) {
      const grown = new Int32Array(2 * this.gramsEnd);
      grown.set(this.grams);
      this.grams = grown;
    }
    for (let gram = 0; gram < grams.length; gram++) this.grams[start + gram] = grams[gram];
  }
}
