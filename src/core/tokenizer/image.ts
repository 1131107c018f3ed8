/** Where each named table lies in an image: its offset and its length, in bytes. */
export type TableOffsets = Record<string, [number, number]>;

/** A tokenizer's tables in one run of bytes, which is written to the cache as it is and shared between threads. */
export interface Image {
  bytes: Uint8Array;
  layout: TableOffsets;
}

export type Tables = Record<string, ArrayBufferView>;

const cacheLine = 64;

export function packImage(tables: Tables): Image {
  const layout: TableOffsets = {};
  let size = 0;
  for (const [name, table] of Object.entries(tables)) {
    layout[name] = [size, table.byteLength];
    size += Math.ceil(table.byteLength / cacheLine) * cacheLine;
  }
  const bytes = new Uint8Array(new SharedArrayBuffer(size));
  for (const [name, table] of Object.entries(tables)) {
    bytes.set(new Uint8Array(table.buffer, table.byteOffset, table.byteLength), layout[name][0]);
  }
  return { bytes, layout };
}

export function bytesOf({ bytes, layout }: Image, name: string): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset + layout[name][0], layout[name][1]);
}

export function wordsOf({ bytes, layout }: Image, name: string): Uint32Array {
  return new Uint32Array(bytes.buffer, bytes.byteOffset + layout[name][0], layout[name][1] / 4);
}

export function floatsOf({ bytes, layout }: Image, name: string): Float64Array {
  return new Float64Array(bytes.buffer, bytes.byteOffset + layout[name][0], layout[name][1] / 8);
}
