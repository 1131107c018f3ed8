// A row's n-grams and MinHash bands. assembly/sketch.ts does the work.
import { engineModule, Instance, newMemory } from "../../tokenizer/fast/wasm";
import { classify, mix } from "../words";

export const NUM_BANDS = 12;

const NUM_UNITS = 0x10000;

/** As many minima in a band as still leave a pair at the threshold a 99% chance to share one of the bands. */
function bandSize(threshold: number): number {
  const size = Math.log(1 - 0.01 ** (1 / NUM_BANDS)) / Math.log(Math.min(threshold, 0.9));
  return Math.max(1, Math.floor(size));
}

export class Sketcher {
  /** Of the last row: a key for each band. None is 0. */
  readonly bands: Uint32Array;
  private readonly instance: Instance;
  private readonly units: Uint32Array;
  private readonly bandSize: number;
  private readonly gramLength: number;
  private numWords = 0;

  constructor({ threshold, gramLength }: { threshold: number; gramLength: number }, assetsFolder: string) {
    this.instance = new Instance({ module: engineModule(assetsFolder), memory: newMemory() });
    this.units = this.instance.words(this.instance.exports.reserve(4 * NUM_UNITS), NUM_UNITS);
    this.bands = this.instance.words(this.instance.exports.reserve(4 * NUM_BANDS), NUM_BANDS);
    this.bandSize = bandSize(threshold);
    this.gramLength = gramLength;
  }

  /** Takes the words of a text that ends in a space, and gives their number. */
  readText(text: string): number {
    const { instance, units } = this;
    const end = instance.write(text, "utf16le");
    instance.exports.startWords(units.byteOffset, instance.input, text.length);
    for (;;) {
      this.numWords = instance.exports.readWords(end);
      if (this.numWords >= 0) return this.numWords;
      units[~this.numWords] = classify(~this.numWords);
    }
  }

  /** Takes each id as a word. */
  readIds(ids: number[]): number {
    const words = this.instance.words(this.instance.exports.startWords(0, 0, ids.length), ids.length);
    for (let index = 0; index < ids.length; index++) words[index] = mix(ids[index] + 1);
    this.numWords = ids.length;
    return this.numWords;
  }

  /** The distinct n-grams of the words that were read, until the next call. Another `seed` gives independent ones. */
  sketch(seed: number): Uint32Array {
    const { exports } = this.instance;
    const numGrams = exports.findGrams(this.numWords, Math.min(this.numWords, this.gramLength), seed);
    const address = exports.sketch(numGrams, NUM_BANDS, this.bandSize, this.bands.byteOffset);
    return this.instance.words(address, numGrams);
  }
}
