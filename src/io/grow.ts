type Growable = Uint8Array | Int32Array | Uint32Array | Float64Array;

/** The array itself if it holds `length` items, else a copy of at least twice the size. */
export function withRoom<T extends Growable>(array: T, length: number): T {
  if (length <= array.length) return array;
  const larger = new (array.constructor as new (length: number) => T)(Math.max(length, array.length * 2));
  larger.set(array);
  return larger;
}
