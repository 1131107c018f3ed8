// A file of values, each behind its length and a checksum, so that a cut or a flipped bit is always noticed.
import { createHash } from "node:crypto";
import { type FileHandle, open } from "node:fs/promises";
import { deserialize, serialize } from "node:v8";

const CHECKSUM_IN_BYTES = 12;
const HEAD_IN_BYTES = 4 + CHECKSUM_IN_BYTES;

const checksum = (bytes: Uint8Array): Buffer =>
  createHash("sha1").update(bytes).digest().subarray(0, CHECKSUM_IN_BYTES);

export class DamagedFrameError extends Error {}

export class FrameWriter {
  private constructor(private readonly file: FileHandle) {}

  static async create(path: string): Promise<FrameWriter> {
    return new FrameWriter(await open(path, "w"));
  }

  /** Takes what can cross threads. Node promises that later versions read this serialization. */
  async write(value: unknown): Promise<void> {
    const body = serialize(value);
    const head = Buffer.alloc(HEAD_IN_BYTES);
    head.writeUInt32LE(body.length);
    checksum(body).copy(head, 4);
    await this.file.appendFile(Buffer.concat([head, body]));
  }

  close(): Promise<void> {
    return this.file.close();
  }
}

export class FrameReader {
  private constructor(
    private readonly file: FileHandle,
    private readonly sizeInBytes: number,
  ) {}

  static async open(path: string): Promise<FrameReader> {
    const file = await open(path);
    return new FrameReader(file, (await file.stat()).size);
  }

  async at(offset: number): Promise<{ value: unknown; next: number }> {
    const head = await this.bytes(offset, HEAD_IN_BYTES);
    const body = await this.bytes(offset + HEAD_IN_BYTES, head.readUInt32LE());
    if (!checksum(body).equals(head.subarray(4))) throw new DamagedFrameError("a checksum does not match");
    return { value: deserialize(body), next: offset + HEAD_IN_BYTES + body.length };
  }

  async *all(): AsyncGenerator<{ value: unknown; offset: number }> {
    for (let offset = 0; offset < this.sizeInBytes; ) {
      const { value, next } = await this.at(offset);
      yield { value, offset };
      offset = next;
    }
  }

  close(): Promise<void> {
    return this.file.close();
  }

  private async bytes(offset: number, length: number): Promise<Buffer> {
    if (offset + length > this.sizeInBytes) throw new DamagedFrameError("it is cut off");
    const buffer = Buffer.alloc(length);
    for (let filled = 0; filled < length; ) {
      const { bytesRead } = await this.file.read(buffer, filled, length - filled, offset + filled);
      if (bytesRead === 0) throw new DamagedFrameError("it is cut off");
      filled += bytesRead;
    }
    return buffer;
  }
}
