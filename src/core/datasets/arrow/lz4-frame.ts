import { asBuffer } from "../../../io/bytes";

/** Feather's default compression. The Parquet library decodes single blocks only, and a frame's blocks are linked. */
export function decodeLz4Frame(frame: Uint8Array, sizeInBytes: number): Uint8Array {
  const input = asBuffer(frame);
  if (sizeInBytes > input.length * 256) throw new Error("an LZ4 frame is too short for its size");
  const output = Buffer.alloc(sizeInBytes);
  const flags = input[4];
  let at = 7 + (flags & 0x08 ? 8 : 0) + (flags & 0x01 ? 4 : 0);
  let filled = 0;
  const lengthFrom = (nibble: number): number => {
    let length = nibble;
    for (let more = nibble === 15 ? 255 : 0; more === 255; length += more) more = input.readUInt8(at++);
    return length;
  };
  const copyLiterals = (length: number): void => {
    filled += input.copy(output, filled, at, at + length);
    at += length;
  };
  for (let header = input.readUInt32LE(at); header !== 0; header = input.readUInt32LE(at)) {
    at += 4;
    const end = at + (header & 0x7fffffff);
    if (header >>> 31) copyLiterals(end - at);
    while (at < end) {
      const token = input.readUInt8(at++);
      copyLiterals(lengthFrom(token >> 4));
      if (at >= end) break;
      const distance = input.readUInt16LE(at);
      at += 2;
      for (const stop = filled + lengthFrom(token & 15) + 4; filled < stop; filled++)
        output[filled] = output[filled - distance];
    }
    if (flags & 0x10) at += 4;
  }
  if (filled !== sizeInBytes) throw new Error("an LZ4 frame has the wrong size");
  return output;
}
