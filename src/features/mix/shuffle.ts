// Shuffles more rows than memory holds, with reads and writes in large pieces: each row goes to a random bucket on disk,
// and then each bucket is shuffled in memory. Every order is as likely as any other.

import { ByteBuilder } from "../../io/byte-builder";
import { Spool, type SpoolOptions } from "../../io/spool";
import { drawInto, type Random } from "./random";

const BUCKET_SIZE_IN_BYTES = 16 << 20;
const PIECE_SIZE_IN_BYTES = 128 << 10;

interface Bucket {
  /** Each row is its size and its bytes. */
  waiting: ByteBuilder;
  pieces: [offset: number, size: number][];
}

export class Shuffler {
  private readonly spool: Spool;
  private readonly buckets: Bucket[];

  constructor(
    totalInBytes: number,
    private readonly random: Random,
    options: SpoolOptions,
  ) {
    // With much data, larger buckets keep the waiting pieces no larger than one of them.
    const size = Math.max(BUCKET_SIZE_IN_BYTES, Math.sqrt(totalInBytes * PIECE_SIZE_IN_BYTES));
    this.buckets = Array.from({ length: Math.ceil(totalInBytes / size) }, () => ({
      waiting: new ByteBuilder(),
      pieces: [],
    }));
    this.spool = new Spool(options);
  }

  add(bytes: Buffer, start: number, size: number): void {
    const bucket = this.buckets[this.random(this.buckets.length)];
    const { waiting } = bucket;
    if (waiting.size + 4 + size > PIECE_SIZE_IN_BYTES) this.setAside(bucket);
    waiting.reserve(4 + size);
    waiting.size = waiting.bytes.writeUInt32LE(size, waiting.size);
    waiting.size += bytes.copy(waiting.bytes, waiting.size, start, start + size);
  }

  /** The rows end to end, in pieces of whole rows. */
  *shuffled(): Generator<Buffer> {
    for (const bucket of this.buckets) {
      this.setAside(bucket);
      const bytes = Buffer.allocUnsafe(bucket.pieces.reduce((sum, [, size]) => sum + size, 0));
      let filled = 0;
      for (const [offset, size] of bucket.pieces)
        filled += this.spool.read(bytes.subarray(filled, filled + size), offset).length;
      const starts: number[] = [];
      for (let at = 0; at < bytes.length; at += 4 + bytes.readUInt32LE(at)) starts.push(at);
      let piece = new ByteBuilder();
      for (let place = 0; place < starts.length; place++) {
        const start = drawInto(starts, place, this.random);
        const size = bytes.readUInt32LE(start);
        piece.reserve(size);
        piece.size += bytes.copy(piece.bytes, piece.size, start + 4, start + 4 + size);
        if (piece.size < 8 * PIECE_SIZE_IN_BYTES && place < starts.length - 1) continue;
        yield piece.bytes.subarray(0, piece.size);
        piece = new ByteBuilder();
      }
    }
  }

  close(): void {
    this.spool.close();
  }

  private setAside({ waiting, pieces }: Bucket): void {
    pieces.push([this.spool.append(waiting.bytes.subarray(0, waiting.size)), waiting.size]);
    waiting.size = 0;
  }
}
