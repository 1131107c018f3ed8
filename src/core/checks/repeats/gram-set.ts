/** A reusable set of non-zero hashes. */
export class GramSet {
  private slots = new Int32Array(64);
  private mask = 63;

  /** Empties the set, and makes room for `size` hashes. */
  reset(size: number): void {
    const capacity = 1 << (33 - Math.clz32(size | 7));
    if (capacity > this.slots.length) this.slots = new Int32Array(capacity);
    else this.slots.fill(0, 0, capacity);
    this.mask = capacity - 1;
  }

  /** Whether the hash is new. */
  add(hash: number): boolean {
    const place = this.placeOf(hash);
    const isNew = this.slots[place] === 0;
    this.slots[place] = hash;
    return isNew;
  }

  has(hash: number): boolean {
    return this.slots[this.placeOf(hash)] !== 0;
  }

  private placeOf(hash: number): number {
    const { slots, mask } = this;
    let place = hash & mask;
    while (slots[place] !== 0 && slots[place] !== hash) place = (place + 1) & mask;
    return place;
  }
}
