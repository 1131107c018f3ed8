import { isInRange, type RowQuery } from "../../contracts/rows-view";

/** Pairs of a row's index and a length, in the order of the rows. A measure of turns has several for one row. */
export type LengthPairs = AsyncIterable<Uint32Array>;

/** The indexes of the rows with a length in the query's range, in its order. `among` is sorted, and narrows them. */
export async function selectByLength(pairs: LengthPairs, query: RowQuery, among?: Uint32Array): Promise<Uint32Array> {
  // A row and its sort key are the halves of one 64-bit number, so the native sort orders them with ties in file order.
  let entries = new Uint32Array(1 << 12);
  let [used, next] = [0, 0];
  for await (const piece of pairs) {
    for (let at = 0; at < piece.length; at += 2) {
      const row = piece[at];
      if (!isInRange(piece[at + 1], query)) continue;
      while (among && among[next] < row) next++;
      if (among && among[next] !== row) continue;
      const key = query.order === "longest" ? 0xffffffff - piece[at + 1] : piece[at + 1];
      if (used > 0 && entries[used - 2] === row) {
        entries[used - 1] = Math.min(entries[used - 1], key);
        continue;
      }
      if (used === entries.length) {
        const larger = new Uint32Array(used * 2);
        larger.set(entries);
        entries = larger;
      }
      entries[used++] = row;
      entries[used++] = key;
    }
  }
  if (query.order !== "file") new BigUint64Array(entries.buffer, 0, used / 2).sort();
  for (let index = 0; index < used / 2; index++) entries[index] = entries[index * 2];
  return entries.subarray(0, used / 2);
}
