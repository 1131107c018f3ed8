// The threads of a job share one memory, which holds the tokenizer's tables once. Each thread has an instance of its
// own, whose globals point at the regions that it alone uses. So there is no static data and no lock.

/** Loads may run this far past either end of a region. */
export const SLACK: usize = 128;

/** New zeroed memory. It is never given back, and a page costs nothing until it is touched. */
export function reserve(size: usize): usize {
  if (size > 0xf0000000) unreachable();
  const page = memory.grow(<i32>((size + 2 * SLACK + 0xffff) >> 16));
  if (page < 0) unreachable();
  return ((<usize>page) << 16) + SLACK;
}

/** A region of at least `size` bytes: `region` itself if it is large enough, or else a new one without its content. */
export function atLeast(region: usize, size: u64): usize {
  if (region != 0 && <u64>load<usize>(region - SLACK) >= size) return region;
  if (size > 0xa0000000) unreachable();
  const capacity = <usize>(size + (size >> 1)) + 0x8000;
  const larger = reserve(capacity);
  store<usize>(larger - SLACK, capacity);
  return larger;
}
