import type { Instance } from "./wasm";

/** A function of WebAssembly is optimized only between two calls. */
const BATCH = 256;

/**
 * The merges that can ever apply, by assembly/used-merges.ts, as a view of the instance's memory. `symbols` are the
 * tokens that a text falls into before any merge.
 */
export function usedMerges(
  instance: Instance,
  records: Uint32Array,
  tokens: string[],
  symbols: number[],
): { merges: Uint32Array; isMade(id: number): boolean } {
  const { exports } = instance;
  const lengths = new Uint32Array(tokens.length);
  let longest = 0;
  for (let id = 0; id < tokens.length; id++) {
    lengths[id] = tokens[id]?.length ?? 0;
    if (lengths[id] > longest) longest = lengths[id];
  }
  const [recordsAt, count] = [instance.place(records), records.length / 4];
  const madeAt = exports.startSettling(recordsAt, count, instance.place(lengths), tokens.length, longest);
  for (const id of symbols) exports.addSymbol(id);
  for (let from = 0; from < count; from += BATCH) exports.settle(from, Math.min(from + BATCH, count));
  const made = instance.words(madeAt, tokens.length * 4);
  return {
    merges: instance.words(recordsAt, exports.keepUsed(recordsAt, count) * 4),
    isMade: (id) => made[id * 4 + 3] !== 0,
  };
}
