// The hot loop of BPE training. Its obvious twin is Rust `tokenizers`, which the tests train beside it.
//
// A merge only ever makes pairs that hold its new token, so each pair is made in one step and can only lose
// occurrences afterwards. That removes the table from pair to count that trainers spend their time in: a cell names
// its pair directly, and a pair's places are written once, side by side.
import { InputError } from "../../contracts/errors";
import { withRoom } from "../../io/grow";
import { PairQueue } from "./pair-queue";
import type { WordCounts } from "./word-table";

const BOUNDARY = -1;
const NO_PAIR = 0;
const MAX_CELLS = 2 ** 30 - 1;

export class Merger {
  /**
   * Two numbers for each byte of each distinct word: the token, kept in a token's first and last cell, and the pair
   * that starts there. A boundary cell stands between words.
   */
  private readonly cells: Int32Array;
  /** Words of one count lie together in a run, so no cell needs a count. Held-out words have negative counts. */
  private readonly runEnds: number[] = [];
  private readonly runCounts: number[] = [];
  private readonly tokenLengths: Int32Array;

  private numPairs = 1;
  private counts = new Float64Array(1 << 17);
  /** Four numbers a pair: its left and right token, and the start and end of its places. */
  private pairs = new Uint32Array(4 << 17);
  /** Each merge of two tokens adds at most two places. Pages that are never written take no memory. */
  private readonly places: Int32Array;
  private numPlaces = 0;
  /** The pair that a neighbour forms with the newest token, valid when it was made in this step. */
  private readonly pairBefore: Int32Array;
  private readonly pairAfter: Int32Array;
  /** The cells whose pair changed in this step. */
  private changed = new Int32Array(1024);
  private readonly queue = new PairQueue();

  /** `heldOut` words are merged with the rest, but their counts do not decide what is merged. */
  constructor(
    words: WordCounts,
    heldOut: WordCounts | undefined,
    idOfByte: Int32Array,
    vocabSize: number,
    private readonly minFrequency: number,
  ) {
    const lists = heldOut ? [words, heldOut] : [words];
    const nextCellOfCount = this.planRuns(lists);
    const numCells = this.runEnds.at(-1) ?? 1;
    if (numCells > MAX_CELLS) {
      throw new InputError({
        code: "corpus-too-large",
        message: "The distinct words of the corpus take more than 1 GiB.",
        fix: "Train on a slice of it.",
      });
    }
    this.cells = new Int32Array(2 * numCells);
    this.places = new Int32Array(3 * numCells);
    this.tokenLengths = new Int32Array(vocabSize).fill(1);
    this.pairBefore = new Int32Array(vocabSize);
    this.pairAfter = new Int32Array(vocabSize);
    this.cells[0] = BOUNDARY;
    const pairOfBytes = new Int32Array(1 << 16);
    for (const [index, list] of lists.entries()) {
      this.layOut(list, index === 0 ? 1 : -1, nextCellOfCount, idOfByte, pairOfBytes);
    }
    this.openPairs(1);
    for (let cell = 1; cell < numCells; cell++) this.place(cell, 1);
  }

  /** Takes the pair to merge next, or gives nothing when none is frequent enough. */
  takeBest(): { pair: number; left: number; right: number } | undefined {
    const { queue } = this;
    while (queue.size > 0) {
      const pair = queue.topPair;
      const count = this.counts[pair];
      if (count === queue.topCount) {
        queue.pop();
        return { pair, left: this.pairs[4 * pair], right: this.pairs[4 * pair + 1] };
      }
      if (count < this.minFrequency) queue.pop();
      else queue.lowerTop(count);
    }
    return undefined;
  }

  /** Replaces a pair by `token` everywhere, and tells how many tokens that saves in the held-out text. */
  merge(pair: number, token: number): number {
    const { cells, places, tokenLengths, pairBefore, pairAfter } = this;
    const leftLength = tokenLengths[this.pairs[4 * pair]];
    const length = leftLength + tokenLengths[this.pairs[4 * pair + 1]];
    tokenLengths[token] = length;
    const start = this.pairs[4 * pair + 2];
    const end = this.keepLivePlaces(pair);
    const firstNew = this.numPairs;
    this.reservePairs(2 * Math.min(end - start, tokenLengths.length));
    this.changed = withRoom(this.changed, 2 * (end - start));
    const { counts, pairs, changed } = this;
    let numChanged = 0;
    let runEnd = 0;
    let weight = 0;
    let heldOutWeight = 0;
    let saved = 0;

    // Places ascend, so `aaa` becomes `aa a`.
    for (let index = start; index < end; index++) {
      const cell = places[index];
      if (cells[2 * cell + 1] !== pair) continue;
      if (cell >= runEnd) {
        const run = this.runOf(cell);
        runEnd = this.runEnds[run];
        weight = Math.max(this.runCounts[run], 0);
        heldOutWeight = Math.max(-this.runCounts[run], 0);
      }
      saved += heldOutWeight;

      const before = cells[2 * cell - 2];
      if (before !== BOUNDARY) {
        const beforeCell = cell - tokenLengths[before];
        const lost = cells[2 * beforeCell + 1];
        counts[lost] -= weight;
        if (pairBefore[before] < firstNew) pairBefore[before] = this.addPair(before, token);
        const gained = pairBefore[before];
        counts[gained] += weight;
        pairs[4 * gained + 3]++;
        cells[2 * beforeCell + 1] = gained;
        if (lost < firstNew) changed[numChanged++] = beforeCell;
      }

      const rightCell = cell + leftLength;
      const after = cells[2 * (cell + length)];
      let gained = NO_PAIR;
      if (after !== BOUNDARY) {
        counts[cells[2 * rightCell + 1]] -= weight;
        if (pairAfter[after] < firstNew) pairAfter[after] = this.addPair(token, after);
        gained = pairAfter[after];
        counts[gained] += weight;
        pairs[4 * gained + 3]++;
        changed[numChanged++] = cell;
      }
      cells[2 * rightCell + 1] = NO_PAIR;
      cells[2 * cell] = token;
      cells[2 * cell + 1] = gained;
      cells[2 * (cell + length) - 2] = token;
    }

    this.openPairs(firstNew);
    for (let index = 0; index < numChanged; index++) this.place(changed[index], firstNew);
    return saved;
  }

  /** With no branch in the loop, the processor fetches many cells at once. */
  private keepLivePlaces(pair: number): number {
    const { cells, places } = this;
    const end = this.pairs[4 * pair + 3];
    let kept = this.pairs[4 * pair + 2];
    for (let index = kept; index < end; index++) {
      const cell = places[index];
      places[kept] = cell;
      kept += +(cells[2 * cell + 1] === pair);
    }
    return kept;
  }

  private planRuns(lists: WordCounts[]): Map<number, number> {
    const cellsOfCount = new Map<number, number>();
    for (const [index, { ends, counts }] of lists.entries()) {
      for (let word = 0, start = 0; word < ends.length; start = ends[word++]) {
        const count = index === 0 ? counts[word] : -counts[word];
        cellsOfCount.set(count, (cellsOfCount.get(count) ?? 0) + ends[word] - start + 1);
      }
    }
    let cell = 1;
    for (const [count, size] of cellsOfCount) {
      cellsOfCount.set(count, cell);
      cell += size;
      this.runEnds.push(cell);
      this.runCounts.push(count);
    }
    return cellsOfCount;
  }

  private layOut(
    { bytes, ends, counts }: WordCounts,
    sign: 1 | -1,
    nextCellOfCount: Map<number, number>,
    idOfByte: Int32Array,
    pairOfBytes: Int32Array,
  ): void {
    const { cells, pairs, counts: pairCounts } = this;
    for (let word = 0, start = 0; word < ends.length; start = ends[word++]) {
      const end = ends[word];
      const weight = sign === 1 ? counts[word] : 0;
      let cell = nextCellOfCount.get(sign * counts[word]) as number;
      for (let at = start; at < end; at++, cell++) {
        cells[2 * cell] = idOfByte[bytes[at]];
        if (at + 1 === end) continue;
        const key = (bytes[at] << 8) | bytes[at + 1];
        pairOfBytes[key] ||= this.addPair(idOfByte[bytes[at]], idOfByte[bytes[at + 1]]);
        const pair = pairOfBytes[key];
        cells[2 * cell + 1] = pair;
        pairCounts[pair] += weight;
        pairs[4 * pair + 3]++;
      }
      cells[2 * cell] = BOUNDARY;
      nextCellOfCount.set(sign * counts[word], cell + 1);
    }
  }

  private runOf(cell: number): number {
    let low = 0;
    for (let high = this.runEnds.length - 1; low < high; ) {
      const middle = (low + high) >> 1;
      if (this.runEnds[middle] > cell) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  private reservePairs(more: number): void {
    this.counts = withRoom(this.counts, this.numPairs + more);
    this.pairs = withRoom(this.pairs, 4 * (this.numPairs + more));
  }

  private addPair(left: number, right: number): number {
    this.pairs[4 * this.numPairs] = left;
    this.pairs[4 * this.numPairs + 1] = right;
    return this.numPairs++;
  }

  /** Queues the new pairs that could ever be merged, and turns their tallies of places into room for them. */
  private openPairs(first: number): void {
    const { pairs, counts } = this;
    for (let pair = first; pair < this.numPairs; pair++) {
      if (counts[pair] < this.minFrequency) continue;
      const room = pairs[4 * pair + 3];
      pairs[4 * pair + 2] = this.numPlaces;
      pairs[4 * pair + 3] = this.numPlaces;
      this.numPlaces += room;
      this.queue.push(pair, counts[pair], pairs[4 * pair], pairs[4 * pair + 1]);
    }
  }

  private place(cell: number, firstNew: number): void {
    const pair = this.cells[2 * cell + 1];
    if (pair >= firstNew && this.counts[pair] >= this.minFrequency) this.places[this.pairs[4 * pair + 3]++] = cell;
  }
}
