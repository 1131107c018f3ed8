/**
 * Whether a row (from 0) goes to the validation split. The rows are divided into runs of `1 / share`, and the seed
 * picks one of each run: the split has its size to within one row, and no row's side depends on another's.
 */
export function isValidationRow(row: number, share: number, seed: number): boolean {
  if (share === 0) return false;
  const startOf = (run: number): number => Math.ceil(run / share);
  let run = Math.floor(row * share);
  // The product and the quotient can round to different sides of a run's edge.
  if (startOf(run) > row) run--;
  else if (startOf(run + 1) <= row) run++;
  const start = startOf(run);
  return row === start + (mix(mix(mix(seed) ^ (seed / 2 ** 32)) ^ run) % (startOf(run + 1) - start));
}

/** MurmurHash3's finalizer, offset so that 0 is no fixed point. */
function mix(value: number): number {
  let hash = (value + 0x9e3779b9) | 0;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 0;
}
