import { crc32 } from "node:zlib";
import type { Control } from "../../contracts/job";
import { FileWriter } from "../../io/file-writer";
import type { ContainerLayout, Entry } from "../../serving/bundle/container";

const BLOCK_SIZE = 2 ** 21;

/** Streams entries of any size in a few MB of memory, and checks each against the checksum that its bundle gave it. */
export class Copier {
  private done = 0;
  private readonly totalInBytes: number;
  private readonly buffers = [Buffer.allocUnsafeSlow(BLOCK_SIZE), Buffer.allocUnsafeSlow(BLOCK_SIZE)];

  constructor(
    private readonly control: Control,
    private readonly phase: string,
    entries: Entry[],
  ) {
    this.totalInBytes = entries.reduce((sum, { data }) => sum + data.size, 0);
  }

  async verify(entry: Entry): Promise<void> {
    await this.stream(entry, true, async () => {});
  }

  /** Writes a new file. `checksums` says whether its framing needs them. */
  async write(path: string, entries: Entry[], layout: ContainerLayout, checksums: boolean): Promise<void> {
    const file = await FileWriter.open(path, "wx");
    try {
      const crcs: number[] = [];
      for (const [i, entry] of entries.entries()) {
        const write = (block: Uint8Array, at: number): Promise<void> => file.writeAt(block, layout.offsets[i] + at);
        crcs.push(await this.stream(entry, checksums || entry.crc !== undefined, write));
      }
      for (const { offset, bytes } of layout.framing(crcs)) await file.writeAt(bytes, offset);
      await file.resize(layout.size);
    } finally {
      await file.close();
    }
  }

  /** Three threads at once: one writes a block, this one computes its checksum, and one reads the next. */
  private async stream(
    { data, crc: expected }: Entry,
    needsCrc: boolean,
    write: (block: Uint8Array, at: number) => Promise<void>,
  ): Promise<number> {
    let crc = 0;
    const load = async (at: number): Promise<Uint8Array> => {
      const block = this.buffers[(at / BLOCK_SIZE) % 2].subarray(0, Math.max(0, Math.min(BLOCK_SIZE, data.size - at)));
      if (block.length > 0) await data.readInto(block, at);
      return block;
    };
    for (let at = 0, block = await load(0); at < data.size; at += BLOCK_SIZE) {
      this.control.signal.throwIfAborted();
      this.done += block.length;
      const transfers = Promise.all([write(block, at), load(at + BLOCK_SIZE)]);
      if (needsCrc) crc = crc32(block, crc);
      [, block] = await transfers;
      this.control.progress({ phase: this.phase, done: this.done, total: this.totalInBytes, unit: "bytes" });
    }
    if (expected !== undefined && crc !== expected) {
      const message = "The entry does not match its checksum, so it has changed since the bundle was built.";
      throw data.fault("checksum-mismatch", message, "Download or build the bundle again.");
    }
    return crc;
  }
}
