import { configure, type FileEntry, Reader, ZipReader } from "@zip.js/zip.js/lib/zip-core-native.js";
import { InputError, messageOf } from "../contracts/errors";
import type { ByteSource } from "./byte-source";
import type { SeekableSource } from "./range-reader";

// Each read may be a request to a server.
configure({ useWebWorkers: false, chunkSize: 4 << 20, maxWorkers: 1024 });

class SourceReader extends Reader<SeekableSource> {
  constructor(private readonly source: SeekableSource) {
    super(source);
    this.size = source.sizeInBytes;
  }

  override async readUint8Array(offset: number, length: number): Promise<Uint8Array> {
    return new Uint8Array(await this.source.read(offset, Math.max(Math.min(length, this.size - offset), 0)));
  }
}

/** The files of a zip archive by their paths, each under the name `ARCHIVE/PATH`. Reading one verifies its checksum. */
export async function zipMembers(archive: SeekableSource): Promise<Map<string, ByteSource>> {
  const refusal = (error: unknown, file: string): unknown =>
    error instanceof InputError
      ? error
      : new InputError({
          code: "damaged-file",
          message: `The zip archive is cut off, damaged or packed in a way that is not supported (${messageOf(error)}).`,
          fix: "Download it again, or unpack it first.",
          at: { file },
        });
  async function* contentOf(entry: FileEntry, file: string): AsyncIterable<Uint8Array> {
    if (entry.encrypted) {
      const [message, fix] = ["The file is encrypted.", "Unpack it first, with its password."];
      throw new InputError({ code: "binary-file", message, fix, at: { file } });
    }
    let fail = (_error: unknown): void => {};
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>({
      start(controller) {
        fail = (error) => controller.error(error);
      },
    });
    const written = entry.getData(writable, { checkSignature: true });
    written.catch(fail);
    try {
      yield* readable as unknown as AsyncIterable<Uint8Array>;
      await written;
    } catch (error) {
      throw refusal(error, file);
    }
  }
  const entries = await new ZipReader(new SourceReader(archive))
    .getEntries()
    .catch((error) => Promise.reject(refusal(error, archive.name)));
  const members = new Map<string, ByteSource>();
  for (const entry of entries) {
    const path = entry.filename.replaceAll("\\", "/");
    const name = `${archive.name}/${path}`;
    if (!entry.directory)
      members.set(path, { name, sizeInBytes: entry.uncompressedSize, stream: () => contentOf(entry, name) });
  }
  return members;
}
