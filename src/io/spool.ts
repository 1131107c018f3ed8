import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { join } from "node:path";
import { ByteBuilder } from "./byte-builder";

const PAGE_SIZE = 1 << 14;
const NUM_PAGES = 1024;

/** Bytes on disk that are added at the end and read from anywhere, through a small cache. */
export class Spool {
  size = 0;
  private readonly descriptor: number;
  private readonly cache = Buffer.allocUnsafeSlow(PAGE_SIZE * NUM_PAGES);
  private readonly cachedPages = new Float64Array(NUM_PAGES).fill(-1);
  private readonly scratch = new ByteBuilder();

  constructor(folder: string) {
    const path = join(folder, `.tokenloom-spool-${randomUUID()}`);
    this.descriptor = openSync(path, "wx+", 0o600);
    // An open file outlives its name, on Windows too as Node opens it, so even a kill leaves nothing behind.
    unlinkSync(path);
  }

  /** Gives the place of the first byte. */
  append(bytes: Uint8Array): number {
    const start = this.size;
    while (this.size < start + bytes.length) {
      const done = this.size - start;
      this.size += writeSync(this.descriptor, bytes, done, bytes.length - done, this.size);
    }
    this.cachedPages[Math.floor(start / PAGE_SIZE) % NUM_PAGES] = -1;
    return start;
  }

  copyTo(target: ByteBuilder, start: number, size: number): void {
    target.reserve(size);
    for (let at = start; at < start + size; ) {
      const page = Math.floor(at / PAGE_SIZE);
      const slot = page % NUM_PAGES;
      if (this.cachedPages[slot] !== page) {
        readSync(this.descriptor, this.cache, slot * PAGE_SIZE, PAGE_SIZE, page * PAGE_SIZE);
        this.cachedPages[slot] = page;
      }
      const from = slot * PAGE_SIZE + (at - page * PAGE_SIZE);
      const count = Math.min(start + size, (page + 1) * PAGE_SIZE) - at;
      target.size += this.cache.copy(target.bytes, target.size, from, from + count);
      at += count;
    }
  }

  text(start: number, size: number): string {
    this.scratch.size = 0;
    this.copyTo(this.scratch, start, size);
    return this.scratch.bytes.toString("utf8", 0, size);
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
