import type { SequenceList, Sequences } from "./sequences";

/** Sequences in packing order. Packed row `i` holds sequences `[firstOfRow[i], firstOfRow[i + 1])`. */
export interface Packed {
  sequences: Sequences;
  firstOfRow: Uint32Array;
}

/**
 * Best-fit decreasing, with the tie rules of TRL's `pack_dataset`: the longest sequence first (the earlier among
 * equals) goes to the row with the least room that holds it (the row that has waited longest among equals).
 * Every length is from 1 to `capacity`.
 */
export function planRows(lengths: ArrayLike<number>, capacity: number): number[][] {
  const order = Uint32Array.from({ length: lengths.length }, (_, index) => index);
  order.sort((a, b) => lengths[b] - lengths[a] || a - b);
  const rows: number[][] = [];
  const waiting = new Map<number, { rows: number[][]; next: number }>();
  /** The keys of `waiting`, ascending. */
  const rooms: number[] = [];

  for (const index of order) {
    const at = firstAtLeast(rooms, lengths[index]);
    const queue = at < rooms.length ? waiting.get(rooms[at]) : undefined;
    const room = (queue ? rooms[at] : capacity) - lengths[index];
    const row = queue ? queue.rows[queue.next++] : [];
    if (!queue) rows.push(row);
    else if (queue.next === queue.rows.length) waiting.delete(rooms.splice(at, 1)[0]);
    row.push(index);
    if (room === 0) continue;
    const others = waiting.get(room);
    if (others) others.rows.push(row);
    else {
      waiting.set(room, { rows: [row], next: 0 });
      rooms.splice(firstAtLeast(rooms, room), 0, room);
    }
  }
  return rows;
}

export function pack(source: Sequences, capacity: number, into: SequenceList): Packed {
  const { offsets } = source;
  const lengths = offsets.subarray(1).map((end, index) => end - offsets[index]);
  const rows = planRows(lengths, capacity);
  const firstOfRow = new Uint32Array(rows.length + 1);
  into.clear();
  for (const [row, members] of rows.entries()) {
    for (const member of members) into.addRows(source, member, member + 1);
    firstOfRow[row + 1] = into.numRows;
  }
  return { sequences: into.sequences, firstOfRow };
}

function firstAtLeast(ascending: number[], value: number): number {
  let low = 0;
  for (let high = ascending.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (ascending[middle] >= value) high = middle;
    else low = middle + 1;
  }
  return low;
}
