/** A lower rank merges first; of equal ranks, the leftmost. */
export type MergeRule = (left: string, right: string) => { rank: number; merged: string } | undefined;

interface Candidate {
  rank: number;
  merged: string;
  at: number;
  left: string;
  right: string;
}

const precedes = (a: Candidate, b: Candidate): boolean => a.rank < b.rank || (a.rank === b.rank && a.at < b.at);

function push(heap: Candidate[], candidate: Candidate): void {
  let at = heap.length;
  for (; at > 0 && precedes(candidate, heap[(at - 1) >> 1]); at = (at - 1) >> 1) heap[at] = heap[(at - 1) >> 1];
  heap[at] = candidate;
}

function pop(heap: Candidate[]): Candidate {
  const [first] = heap;
  const last = heap.pop() ?? first;
  let at = 0;
  for (let child = 1; child < heap.length; at = child, child = 2 * at + 1) {
    if (child + 1 < heap.length && precedes(heap[child + 1], heap[child])) child++;
    if (!precedes(heap[child], last)) break;
    heap[at] = heap[child];
  }
  if (heap.length > 0) heap[at] = last;
  return first;
}

/** Byte-pair encoding over strings, for the models that neither the fast engine nor the library can serve. */
export function mergeSymbols(initial: readonly string[], rule: MergeRule): string[] {
  const symbols = [...initial];
  const next = symbols.map((_, at) => at + 1);
  const previous = symbols.map((_, at) => at - 1);
  const heap: Candidate[] = [];
  const consider = (at: number): void => {
    if (at < 0 || next[at] >= symbols.length) return;
    const [left, right] = [symbols[at], symbols[next[at]]];
    const merge = rule(left, right);
    if (merge) push(heap, { rank: merge.rank, merged: merge.merged, at, left, right });
  };
  for (let at = 0; at < symbols.length; at++) consider(at);
  while (heap.length > 0) {
    const { at, left, right, merged } = pop(heap);
    if (symbols[at] !== left || symbols[next[at]] !== right) continue;
    symbols[at] = merged;
    symbols[next[at]] = "";
    next[at] = next[next[at]];
    previous[next[at]] = at;
    consider(previous[at]);
    consider(at);
  }
  return symbols.filter((symbol) => symbol !== "");
}
