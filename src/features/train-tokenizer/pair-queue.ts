import { withRoom } from "../../io/grow";

const ID_LIMIT = 2 ** 26;

/**
 * A heap of token pairs: the highest count first, and among equal counts the lowest left id, then the lowest right id.
 * That is the tie rule of Rust `tokenizers`.
 */
export class PairQueue {
  size = 0;
  /** Three numbers an entry: its count, its two ids as one number, and the pair's index. */
  private entries = new Float64Array(3 * 1024);

  get topCount(): number {
    return this.entries[0];
  }

  get topPair(): number {
    return this.entries[2];
  }

  push(pair: number, count: number, left: number, right: number): void {
    this.entries = withRoom(this.entries, 3 * (this.size + 1));
    const { entries } = this;
    const ids = left * ID_LIMIT + right;
    let slot = this.size++;
    while (slot > 0) {
      const parent = (slot - 1) >> 1;
      if (this.precedes(parent, count, ids)) break;
      this.set(slot, entries[3 * parent], entries[3 * parent + 1], entries[3 * parent + 2]);
      slot = parent;
    }
    this.set(slot, count, ids, pair);
  }

  pop(): void {
    const last = 3 * --this.size;
    this.sink(this.entries[last], this.entries[last + 1], this.entries[last + 2]);
  }

  lowerTop(count: number): void {
    this.sink(count, this.entries[1], this.entries[2]);
  }

  private sink(count: number, ids: number, pair: number): void {
    const { entries, size } = this;
    let slot = 0;
    for (let child = 1; child < size; child = 2 * slot + 1) {
      if (child + 1 < size && this.precedes(child + 1, entries[3 * child], entries[3 * child + 1])) child++;
      if (!this.precedes(child, count, ids)) break;
      this.set(slot, entries[3 * child], entries[3 * child + 1], entries[3 * child + 2]);
      slot = child;
    }
    this.set(slot, count, ids, pair);
  }

  private precedes(slot: number, count: number, ids: number): boolean {
    const own = this.entries[3 * slot];
    return own > count || (own === count && this.entries[3 * slot + 1] < ids);
  }

  private set(slot: number, count: number, ids: number, pair: number): void {
    this.entries[3 * slot] = count;
    this.entries[3 * slot + 1] = ids;
    this.entries[3 * slot + 2] = pair;
  }
}
