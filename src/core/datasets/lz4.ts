// The JavaScript libraries for LZ4 neither check their input nor follow the linked blocks of a frame.

/** Gives how much of `output` is filled after the block. */
function decodeBlock(input: Buffer, output: Buffer, start: number): number {
  let [at, filled] = [0, start];
  const lengthFrom = (nibble: number): number => {
    let length = nibble;
    for (let more = nibble === 15 ? 255 : 0; more === 255; length += more) more = input.readUInt8(at++);
    return length;
  };
  for (;;) {
    const token = input[at++];
    const numLiterals = lengthFrom(token >> 4);
    if (at + numLiterals > input.length || filled + numLiterals > output.length) break;
    if (numLiterals > 64) input.copy(output, filled, at, at + numLiterals);
    else for (let index = 0; index < numLiterals; index++) output[filled + index] = input[at + index];
    at += numLiterals;
    filled += numLiterals;
    if (at === input.length) return filled;
    const distance = input[at++] | (input[at++] << 8);
    const stop = filled + lengthFrom(token & 15) + 4;
    if (distance === 0 || distance > filled || stop > output.length) break;
    for (; filled < stop; filled++) output[filled] = output[filled - distance];
  }
  throw new Error("an LZ4 block cannot be decoded");
}

function outputFor(input: Buffer, sizeInBytes: number): Buffer {
  if (sizeInBytes > input.length * 256) throw new Error("an LZ4 block is too short for its size");
  return Buffer.allocUnsafeSlow(sizeInBytes);
}

export function decodeLz4Block(input: Buffer, sizeInBytes: number): Buffer {
  const output = outputFor(input, sizeInBytes);
  return output.subarray(0, decodeBlock(input, output, 0));
}

/** Hadoop puts two sizes before each block. Other writers of that Parquet codec wrote one bare block. */
export function decodeHadoopLz4(input: Buffer, sizeInBytes: number): Buffer {
  const blocks: Buffer[] = [];
  let [at, total] = [0, 0];
  for (; at + 8 <= input.length; at += 8 + input.readUInt32BE(at + 4)) {
    total += input.readUInt32BE(at);
    blocks.push(input.subarray(at + 8, at + 8 + input.readUInt32BE(at + 4)));
  }
  if (at !== input.length || total !== sizeInBytes) return decodeLz4Block(input, sizeInBytes);
  const output = outputFor(input, sizeInBytes);
  const filled = blocks.reduce((start, block) => decodeBlock(block, output, start), 0);
  return output.subarray(0, filled);
}

/** Feather's default compression. */
export function decodeLz4Frame(input: Buffer, sizeInBytes: number): Buffer {
  if (input.readUInt32LE(0) !== 0x184d2204) throw new Error("an LZ4 frame does not start with its mark");
  const output = outputFor(input, sizeInBytes);
  const flags = input[4];
  let at = 7 + (flags & 0x08 ? 8 : 0) + (flags & 0x01 ? 4 : 0);
  let filled = 0;
  for (let header = input.readUInt32LE(at); header !== 0; header = input.readUInt32LE(at)) {
    const block = input.subarray(at + 4, at + 4 + (header & 0x7fffffff));
    if (header >>> 31) {
      output.set(block, filled);
      filled += block.length;
    } else filled = decodeBlock(block, output, filled);
    at += 4 + block.length + (flags & 0x10 ? 4 : 0);
  }
  return output.subarray(0, filled);
}
