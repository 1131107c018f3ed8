import { pack } from "./pack";
import type { SequenceFile } from "./sequence-file";
import { SequenceList, type Sequences } from "./sequences";

const BATCH_IN_TOKENS = 1 << 18;
/** Packing sees this many tokens, or `WINDOW_IN_ROWS` full rows, at once: time stays linear and memory flat. */
const WINDOW_IN_TOKENS = 1 << 21;
const WINDOW_IN_ROWS = 128;
const BATCH_IN_IMAGE_BYTES = 32 << 20;
const LARGEST_WINDOW = 1 << 24;

/** Gathers one split's sequences into batches, packs them if asked, and writes them while the next are gathered. */
export class SplitWriter {
  numRows = 0;
  numSequences = 0;
  numTokens = 0;
  longestRow = 0;
  private readonly gathered = new SequenceList();
  private readonly packed = new SequenceList();
  private readonly batchInTokens: number;
  private writing: Promise<void> = Promise.resolve();

  constructor(
    private readonly file: SequenceFile,
    private readonly packTo?: number,
  ) {
    this.batchInTokens = packTo
      ? Math.min(Math.max(WINDOW_IN_TOKENS, WINDOW_IN_ROWS * packTo), LARGEST_WINDOW)
      : BATCH_IN_TOKENS;
  }

  add(sequences: Sequences, first: number, end: number): void {
    this.gathered.addRows(sequences, first, end);
  }

  async writeIfFull(): Promise<void> {
    const { numTokens, numImageBytes } = this.gathered;
    if (numTokens >= this.batchInTokens || numImageBytes >= BATCH_IN_IMAGE_BYTES) await this.write();
  }

  /** Gives the SHA-256 of the data. */
  async close(): Promise<string> {
    if (this.gathered.numRows > 0) await this.write();
    await this.writing;
    return this.file.close();
  }

  async abandon(): Promise<void> {
    await this.writing.catch(() => {});
    await this.file.abandon();
  }

  private async write(): Promise<void> {
    const loose = this.gathered.sequences;
    const { sequences = loose, firstOfRow } = this.packTo ? pack(loose, this.packTo, this.packed) : {};
    const { offsets } = sequences;
    for (let row = 1; row < offsets.length; row++) {
      this.longestRow = Math.max(this.longestRow, offsets[row] - offsets[row - 1]);
    }
    this.numRows += (firstOfRow ?? offsets).length - 1;
    this.numSequences += this.gathered.numRows;
    this.numTokens += this.gathered.numTokens;
    const write = await this.file.encode(sequences, firstOfRow);
    this.gathered.clear();
    await this.writing;
    this.writing = write();
    // The failure is thrown by the next wait. Until then it must not count as unhandled.
    this.writing.catch(() => {});
  }
}
