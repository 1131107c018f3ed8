import { closeSync, fstatSync, openSync, read, readSync, statSync } from "node:fs";
import { promisify } from "node:util";
import { InputError } from "../../contracts/errors";
import type { ProblemCode } from "../../contracts/problem-codes";
import { formatCount, formatNumber } from "../../contracts/wording";

const readLater = promisify(read);

/** Where a region's bytes live. Both give the number of bytes that they put into `target`. */
interface Store {
  fill(target: Uint8Array, offset: number): number;
  fillLater(target: Uint8Array, offset: number): Promise<number>;
}

/** A range of a file or of memory. Every read is checked against its ends, since offsets come from the file itself. */
export class Region {
  private constructor(
    private readonly store: Store,
    /** The file as the user knows it, and the entry inside it. */
    readonly at: { file: string; path?: string },
    /** From the start of the file. */
    readonly offset: number,
    readonly size: number,
  ) {}

  static of(bytes: Uint8Array, at: Region["at"] = { file: "" }): Region {
    const fill = (target: Uint8Array, offset: number): number => {
      target.set(bytes.subarray(offset, offset + target.length));
      return target.length;
    };
    return new Region({ fill, fillLater: async (target, offset) => fill(target, offset) }, at, 0, bytes.length);
  }

  /** Runs `use` with a way to open files, and closes them all when it ends. */
  static async withFiles<T>(use: (open: (path: string) => Region) => Promise<T>): Promise<T> {
    const descriptors: number[] = [];
    const open = (path: string): Region => {
      // Opening a pipe would wait for a writer.
      if (!statSync(path).isFile()) throw notAFile(path);
      const fd = openSync(path, "r");
      descriptors.push(fd);
      const store: Store = {
        fill: (target, offset) => readSync(fd, target, 0, target.length, offset),
        fillLater: async (target, offset) => (await readLater(fd, target, 0, target.length, offset)).bytesRead,
      };
      return new Region(store, { file: path }, 0, fstatSync(fd).size);
    };
    try {
      return await use(open);
    } finally {
      for (const fd of descriptors) closeSync(fd);
    }
  }

  /** The error for a file whose content cannot be used. */
  fault(code: ProblemCode, message: string, fix?: string): InputError {
    return new InputError({ code, message, fix, at: this.at });
  }

  damaged(reason: string): InputError {
    return this.fault("file-damaged", `The file is damaged: ${reason}.`, "Download or export it again.");
  }

  cutOff(evidence: string): InputError {
    const message = `The file is cut off or damaged: it has ${formatCount(this.size, "byte")}, and ${evidence}.`;
    return this.fault("file-cut-off", message, "Download or export it again, and check that the disk has room.");
  }

  require(offset: number, length: number): void {
    if (offset < 0) throw this.damaged("it points before its own start");
    if (offset + length > this.size) throw this.cutOff(`its data runs to ${formatNumber(offset + length)}`);
  }

  slice(offset: number, size: number, entry: string): Region {
    this.require(offset, size);
    return new Region(this.store, { file: this.at.file, path: entry }, this.offset + offset, size);
  }

  read(offset: number, length: number): Buffer {
    this.require(offset, length);
    const bytes = Buffer.allocUnsafe(length);
    for (let done = 0; done < length; ) {
      done += this.someOf(this.store.fill(bytes.subarray(done), this.offset + offset + done));
    }
    return bytes;
  }

  /** Up to `length` bytes from the start. */
  head(length: number): Buffer {
    return this.read(0, Math.min(length, this.size));
  }

  /** All bytes of something that must be small, such as "metadata". */
  whole(what: string, limitInBytes: number): Buffer {
    if (this.size <= limitInBytes) return this.read(0, this.size);
    throw this.fault("too-large", `At ${formatCount(this.size, "byte")}, this is too large to be ${what}.`);
  }

  async readInto(target: Uint8Array, offset: number): Promise<void> {
    this.require(offset, target.length);
    for (let done = 0; done < target.length; ) {
      done += this.someOf(await this.store.fillLater(target.subarray(done), this.offset + offset + done));
    }
  }

  private someOf(bytesRead: number): number {
    if (bytesRead > 0) return bytesRead;
    throw this.fault("input-changed", "The file became shorter while it was read.", "Wait until it is written.");
  }
}

function notAFile(file: string): InputError {
  return new InputError({
    code: "not-a-file",
    message: "This is not a file.",
    fix: "Name the file itself.",
    at: { file },
  });
}
