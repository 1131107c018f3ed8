import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ByteBuilder } from "./byte-builder";
import { bytesOf } from "./bytes";

const PAGE_SIZE = 1 << 14;
const NUM_PAGES = 1024;

export interface SpoolOptions {
  folder: string;
  /** How much is held before it all moves to a file. */
  memoryInBytes?: number;
}

/** Bytes that are added at the end and read from anywhere. */
export class Spool {
  sizeInBytes = 0;
  private file?: number;
  /** All the bytes or, once there is a file, some pages of it. What is never written takes no memory. */
  private memory: Uint8Array;
  private readonly cachedPages = new Float64Array(NUM_PAGES).fill(-1);

  constructor(private readonly options: SpoolOptions) {
    this.memory = new Uint8Array(options.memoryInBytes ?? 64 << 20);
  }

  /** Gives the offset at which the bytes stand. */
  append(view: ArrayBufferView): number {
    const offset = this.sizeInBytes;
    this.sizeInBytes += view.byteLength;
    if (this.file === undefined && this.sizeInBytes > this.memory.length) {
      const path = join(this.options.folder, `.tokenloom-spool-${randomUUID()}`);
      this.file = openSync(path, "wx+", 0o600);
      // An open file outlives its name, on Windows too as Node opens it, so even a kill leaves nothing behind.
      unlinkSync(path);
      writeFileSync(this.file, this.memory.subarray(0, offset));
      this.memory = new Uint8Array(PAGE_SIZE * NUM_PAGES);
    }
    if (this.file === undefined) this.memory.set(bytesOf(view), offset);
    else writeFileSync(this.file, bytesOf(view));
    this.cachedPages[Math.floor(offset / PAGE_SIZE) % NUM_PAGES] = -1;
    return offset;
  }

  /** Fills `target` from `offset`. */
  read<Target extends ArrayBufferView>(target: Target, offset: number): Target {
    const bytes = bytesOf(target);
    if (this.file === undefined) bytes.set(this.memory.subarray(offset, offset + bytes.length));
    else {
      for (let done = 0; done < bytes.length; ) {
        const count = readSync(this.file, bytes, done, bytes.length - done, offset + done);
        if (count === 0) throw new Error("A temporary file was cut short.");
        done += count;
      }
    }
    return target;
  }

  /** For many short reads, which the cache of pages serves. */
  copyTo(target: ByteBuilder, offset: number, size: number): void {
    const end = offset + size;
    if (this.file === undefined) target.append(this.memory.subarray(offset, end));
    else {
      for (let page = Math.floor(offset / PAGE_SIZE); page * PAGE_SIZE < end; page++) {
        const [slot, start] = [page % NUM_PAGES, page * PAGE_SIZE];
        const held = this.memory.subarray(slot * PAGE_SIZE, (slot + 1) * PAGE_SIZE);
        if (this.cachedPages[slot] !== page) this.read(held.subarray(0, this.sizeInBytes - start), start);
        this.cachedPages[slot] = page;
        target.append(held.subarray(Math.max(offset - start, 0), end - start));
      }
    }
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }
}
