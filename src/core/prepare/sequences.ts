import { withRoom } from "./grow";

/** Rows of tokens, end to end. Row `i` is `[offsets[i], offsets[i + 1])` of both `ids` and `mask`. */
export interface Sequences {
  ids: Uint32Array;
  /** 1 for each token under the loss. */
  mask: Uint8Array;
  offsets: Uint32Array;
}

export class SequenceList {
  numRows = 0;
  numTokens = 0;
  private ids = new Uint32Array(1 << 12);
  private mask = new Uint8Array(1 << 12);
  private offsets = new Uint32Array(1 << 8);

  add(ids: Uint32Array, mask: Uint8Array): void {
    this.append(ids, mask);
    this.endRow(this.numTokens);
  }

  /** Adds rows `[first, end)` with one copy. */
  addRows({ ids, mask, offsets }: Sequences, first: number, end: number): void {
    const shift = this.numTokens - offsets[first];
    this.append(ids.subarray(offsets[first], offsets[end]), mask.subarray(offsets[first], offsets[end]));
    for (let row = first; row < end; row++) this.endRow(offsets[row + 1] + shift);
  }

  /** A view, good until the list changes. */
  get sequences(): Sequences {
    return {
      ids: this.ids.subarray(0, this.numTokens),
      mask: this.mask.subarray(0, this.numTokens),
      offsets: this.offsets.subarray(0, this.numRows + 1),
    };
  }

  clear(): void {
    this.numRows = 0;
    this.numTokens = 0;
  }

  private append(ids: Uint32Array, mask: Uint8Array): void {
    const end = this.numTokens + ids.length;
    this.ids = withRoom(this.ids, end);
    this.mask = withRoom(this.mask, end);
    this.ids.set(ids, this.numTokens);
    this.mask.set(mask, this.numTokens);
    this.numTokens = end;
  }

  private endRow(offset: number): void {
    this.offsets = withRoom(this.offsets, this.numRows + 2);
    this.offsets[++this.numRows] = offset;
  }
}
