import { withRoom } from "../../io/grow";

/** Rows of tokens, end to end. Row `i` is `[offsets[i], offsets[i + 1])` of both `ids` and `mask`. */
export interface Sequences {
  ids: Uint32Array;
  /** 1 for each token under the loss. */
  mask: Uint8Array;
  /** Only if some label is neither its token's id nor -100. It counts where `mask` is 1. */
  labels?: Int32Array;
  /** By row, for the rows that have images. */
  images?: Map<number, KeptImage[]>;
  offsets: Uint32Array;
  /** A number for each row, such as the index of its source, if the rows were given one. */
  tags?: number[];
}

export type KeptImage = { path: string } | { bytes: Uint8Array };

/** Up to this many tokens, a loop copies them in less time than it takes to make a view of them. */
const LONGEST_LOOP = 128;

export class SequenceList {
  numRows = 0;
  numTokens = 0;
  numImageBytes = 0;
  private ids = new Uint32Array(1 << 12);
  private mask = new Uint8Array(1 << 12);
  private labels?: Int32Array;
  private images?: Map<number, KeptImage[]>;
  private tags: number[] = [];
  private offsets = new Uint32Array(1 << 8);

  /** Adds tokens `[start, end)` as one row. */
  add(ids: Uint32Array, mask: Uint8Array, start: number, end: number, labels?: Int32Array, tag?: number): void {
    this.append(ids, mask, start, end, labels);
    if (tag !== undefined) this.tags.push(tag);
    this.endRow(this.numTokens);
  }

  /** Gives the last row its images. */
  setImages(images: KeptImage[] | undefined): void {
    if (!images?.length) return;
    this.images ??= new Map();
    this.images.set(this.numRows - 1, images);
    for (const image of images) if ("bytes" in image) this.numImageBytes += image.bytes.length;
  }

  /** Adds rows `[first, end)` with one copy. */
  addRows({ ids, mask, labels, images, offsets, tags }: Sequences, first: number, end: number): void {
    const shift = this.numTokens - offsets[first];
    this.append(ids, mask, offsets[first], offsets[end], labels);
    for (let row = first; row < end; row++) {
      this.endRow(offsets[row + 1] + shift);
      if (tags) this.tags.push(tags[row]);
      if (images) this.setImages(images.get(row));
    }
  }

  /** A view, good until the list changes. */
  get sequences(): Sequences {
    return {
      ids: this.ids.subarray(0, this.numTokens),
      mask: this.mask.subarray(0, this.numTokens),
      ...(this.labels && { labels: this.labels.subarray(0, this.numTokens) }),
      ...(this.images && { images: this.images }),
      offsets: this.offsets.subarray(0, this.numRows + 1),
      ...(this.tags.length > 0 && { tags: this.tags }),
    };
  }

  clear(): void {
    this.numRows = 0;
    this.numTokens = 0;
    this.labels = undefined;
    this.images = undefined;
    this.numImageBytes = 0;
    this.tags = [];
  }

  private append(ids: Uint32Array, mask: Uint8Array, start: number, end: number, labels?: Int32Array): void {
    const at = this.numTokens;
    this.numTokens += end - start;
    if (this.numTokens > this.ids.length) {
      this.ids = withRoom(this.ids, this.numTokens);
      this.mask = withRoom(this.mask, this.numTokens);
    }
    if (labels || this.labels) {
      this.labels = withRoom(this.labels ?? Int32Array.from(this.ids.subarray(0, at)), this.numTokens);
      this.labels.set((labels ?? ids).subarray(start, end), at);
    }
    if (end - start > LONGEST_LOOP) {
      this.ids.set(ids.subarray(start, end), at);
      this.mask.set(mask.subarray(start, end), at);
      return;
    }
    for (let from = start, to = at; from < end; from++, to++) {
      this.ids[to] = ids[from];
      this.mask[to] = mask[from];
    }
  }

  private endRow(offset: number): void {
    this.offsets = withRoom(this.offsets, this.numRows + 2);
    this.offsets[++this.numRows] = offset;
  }
}
