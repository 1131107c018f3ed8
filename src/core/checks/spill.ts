import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, writeSync } from "node:fs";
import { join } from "node:path";

export interface SpillOptions {
  /** The caller removes it. */
  folder: string;
  /** How much is held before it moves to a file. */
  memoryInBytes: number;
}

/** Bytes that are appended and then read anywhere. */
export class Spill {
  sizeInBytes = 0;
  private memory = new Uint8Array(0);
  private file: number | undefined;

  constructor(private readonly options: SpillOptions) {}

  /** Gives the offset at which the bytes stand. */
  append(view: ArrayBufferView): number {
    const offset = this.sizeInBytes;
    this.sizeInBytes += view.byteLength;
    if (this.file === undefined && this.sizeInBytes > this.options.memoryInBytes) {
      this.file = openSync(join(this.options.folder, randomUUID()), "wx+");
      writeAll(this.file, this.memory.subarray(0, offset));
      this.memory = new Uint8Array(0);
    }
    if (this.file !== undefined) writeAll(this.file, view);
    else {
      // Pages that are never written cost nothing.
      if (this.memory.length === 0) this.memory = new Uint8Array(this.options.memoryInBytes);
      this.memory.set(new Uint8Array(view.buffer, view.byteOffset, view.byteLength), offset);
    }
    return offset;
  }

  /** Fills `target` from `offset`. */
  read<Target extends ArrayBufferView>(target: Target, offset: number): Target {
    const bytes = new Uint8Array(target.buffer, target.byteOffset, target.byteLength);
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

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }
}

function writeAll(file: number, view: ArrayBufferView): void {
  const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  for (let done = 0; done < bytes.length; ) done += writeSync(file, bytes, done);
}
