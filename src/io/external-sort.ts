import { closeSync, mkdirSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export interface SortEntry {
  /** Compared byte by byte. Write numbers big-endian. */
  key: Buffer;
  value: Buffer;
}

const HEADER_SIZE_IN_BYTES = 8;
const BLOCK_SIZE_IN_BYTES = 256 << 10;
/** Runs merged at once. It bounds open files and memory. */
const FAN_IN = 128;

/**
 * Sorts any number of entries in bounded memory, by spilling sorted runs to disk. Equal keys keep the order in which
 * they were added. It blocks, so it belongs in a job's thread. Call `dispose` when done.
 */
export class ExternalSorter {
  private buffer = Buffer.alloc(0);
  private used = 0;
  private offsets: number[] = [];
  private readonly runs: string[] = [];
  private numFiles = 0;
  private ownFolder?: string;

  /** Runs go to a new folder inside `folder`. */
  constructor(
    private readonly folder: string,
    private readonly memoryInBytes = 64 << 20,
  ) {}

  add(key: Uint8Array | string, value: Uint8Array | string): void {
    const [keyLength, valueLength] = [Buffer.byteLength(key), Buffer.byteLength(value)];
    const size = HEADER_SIZE_IN_BYTES + keyLength + valueLength;
    if (this.used > 0 && this.used + size > this.memoryInBytes) this.spill();
    if (this.used + size > this.buffer.length) {
      const larger = Buffer.allocUnsafe(Math.max(this.used + size, Math.min(this.used * 4, this.memoryInBytes)));
      this.buffer.copy(larger, 0, 0, this.used);
      this.buffer = larger;
    }
    this.offsets.push(this.used);
    this.used = this.buffer.writeUInt32LE(valueLength, this.buffer.writeUInt32LE(keyLength, this.used));
    for (const part of [key, value]) {
      if (typeof part === "string") this.used += this.buffer.write(part, this.used);
      else {
        this.buffer.set(part, this.used);
        this.used += part.length;
      }
    }
  }

  /** The entries by key. They stay valid when the next one is taken. */
  *sorted(): Generator<SortEntry> {
    if (this.runs.length === 0) return yield* this.inMemory();
    this.spill();
    this.buffer = Buffer.alloc(0);
    // Neighbours are merged in place, which keeps the sort stable.
    for (let first = 0; this.runs.length > FAN_IN; first = first + 2 < this.runs.length ? first + 1 : 0) {
      const merged = this.runs.slice(first, first + FAN_IN);
      this.runs.splice(first, FAN_IN, this.writeRun(merge(merged)));
      for (const path of merged) rmSync(path);
    }
    yield* merge(this.runs);
  }

  /** Each key once, with its values in the order in which they were added. One group must fit in memory. */
  *groups(): Generator<{ key: Buffer; values: Buffer[] }> {
    let group: { key: Buffer; values: Buffer[] } | undefined;
    for (const { key, value } of this.sorted()) {
      if (group?.key.equals(key)) group.values.push(value);
      else {
        if (group) yield group;
        group = { key, values: [value] };
      }
    }
    if (group) yield group;
  }

  dispose(): void {
    if (this.ownFolder) rmSync(this.ownFolder, { recursive: true, force: true });
  }

  private *inMemory(): Generator<SortEntry> {
    const { buffer } = this;
    // Keys mostly differ within a few bytes, where a call to Buffer.compare costs more than the comparison.
    this.offsets.sort((a, b) => {
      const [lengthA, lengthB] = [buffer.readUInt32LE(a), buffer.readUInt32LE(b)];
      const end = HEADER_SIZE_IN_BYTES + Math.min(lengthA, lengthB);
      for (let index = HEADER_SIZE_IN_BYTES; index < end; index++) {
        if (buffer[a + index] !== buffer[b + index]) return buffer[a + index] - buffer[b + index];
      }
      return lengthA - lengthB;
    });
    for (const offset of this.offsets) yield entryAt(buffer, offset);
  }

  private spill(): void {
    this.runs.push(this.writeRun(this.inMemory()));
    this.used = 0;
    this.offsets = [];
  }

  private writeRun(entries: Iterable<SortEntry>): string {
    mkdirSync(this.folder, { recursive: true });
    this.ownFolder ??= mkdtempSync(join(this.folder, "sort-"));
    const path = join(this.ownFolder, String(this.numFiles++));
    const file = openSync(path, "w");
    try {
      let block = Buffer.allocUnsafe(BLOCK_SIZE_IN_BYTES);
      let used = 0;
      for (const { key, value } of entries) {
        const size = HEADER_SIZE_IN_BYTES + key.length + value.length;
        if (used + size > block.length) {
          writeFileSync(file, block.subarray(0, used));
          used = 0;
          if (size > block.length) block = Buffer.allocUnsafe(size);
        }
        block.set(key, block.writeUInt32LE(value.length, block.writeUInt32LE(key.length, used)));
        used += size;
        block.set(value, used - value.length);
      }
      writeFileSync(file, block.subarray(0, used));
    } finally {
      closeSync(file);
    }
    return path;
  }
}

function entryAt(bytes: Buffer, offset: number): SortEntry {
  const keyEnd = offset + HEADER_SIZE_IN_BYTES + bytes.readUInt32LE(offset);
  return {
    key: bytes.subarray(offset + HEADER_SIZE_IN_BYTES, keyEnd),
    value: bytes.subarray(keyEnd, keyEnd + bytes.readUInt32LE(offset + 4)),
  };
}

function* readRun(path: string): Generator<SortEntry> {
  const file = openSync(path, "r");
  try {
    for (let position = 0, needed = 0; ; ) {
      const block = Buffer.allocUnsafe(Math.max(needed, BLOCK_SIZE_IN_BYTES));
      const length = readSync(file, block, 0, block.length, position);
      if (length < needed) throw new Error(`The temporary file ${path} is cut off.`);
      if (length === 0) return;
      for (let offset = 0; ; offset += needed, position += needed) {
        needed =
          offset + HEADER_SIZE_IN_BYTES > length
            ? 0
            : HEADER_SIZE_IN_BYTES + block.readUInt32LE(offset) + block.readUInt32LE(offset + 4);
        if (needed === 0 || offset + needed > length) break;
        yield entryAt(block, offset);
      }
    }
  } finally {
    closeSync(file);
  }
}

/** A tree of two-way merges, in which the earlier run wins a tie. */
function* merge(paths: string[]): Generator<SortEntry> {
  if (paths.length === 1) return yield* readRun(paths[0]);
  const [left, right] = [merge(paths.slice(0, paths.length >> 1)), merge(paths.slice(paths.length >> 1))];
  try {
    let [a, b] = [left.next(), right.next()];
    while (!a.done || !b.done) {
      if (b.done || (!a.done && a.value.key.compare(b.value.key) <= 0)) {
        yield a.value;
        a = left.next();
      } else {
        yield b.value;
        b = right.next();
      }
    }
  } finally {
    left.return(undefined);
    right.return(undefined);
  }
}
