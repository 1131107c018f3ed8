// Remembers the ids of chunks of raw text, so that a word that was seen before costs no step and makes no string.
// It is a hot loop: its obvious twin is to run the steps on the whole text.
import { Role } from "./chunks";

export type AppendIds = (ids: number[], text: string, isFirst: boolean) => void;

const SLOT_BITS = 19;
const MOST_CHUNKS = 0.6 * 2 ** SLOT_BITS;
const LONGEST_REMEMBERED = 64;
const MOST_IDS = 256;
const SEED = 0x811c9dc5 | 0;

/** `startDiffers` says that the start of a whole text has a rule of its own. */
export function rememberingChunks(
  append: AppendIds,
  roleOf: (unit: number) => number,
  startDiffers: boolean,
): AppendIds {
  const roles = new Uint8Array(0x10000);
  /** A slot is a chunk's hash and its place in `records`. */
  const slots = new Int32Array(2 << SLOT_BITS);
  /** A record is a chunk's length, its number of ids, its units, and each id in two halves. */
  const records = new Uint16Array(1 << 23);
  let top = 1;
  let numChunks = 0;

  function learn(ids: number[], chunk: string, slot: number, hash: number): void {
    const first = ids.length;
    append(ids, chunk, false);
    if (chunk.length > LONGEST_REMEMBERED || ids.length - first > MOST_IDS) return;
    slots[slot] = hash;
    slots[slot + 1] = top;
    records[top++] = chunk.length;
    records[top++] = ids.length - first;
    for (let at = 0; at < chunk.length; at++) records[top++] = chunk.charCodeAt(at);
    for (let at = first; at < ids.length; at++) {
      records[top++] = ids[at];
      records[top++] = ids[at] >>> 16;
    }
    if (++numChunks < MOST_CHUNKS && top + 2 + LONGEST_REMEMBERED + 2 * MOST_IDS < records.length) return;
    slots.fill(0);
    top = 1;
    numChunks = 0;
  }

  function appendChunk(ids: number[], text: string, start: number, end: number, hash: number): void {
    let slot = (Math.imul(hash, 0x9e3779b1) >>> (32 - SLOT_BITS)) << 1;
    for (; slots[slot + 1] !== 0; slot = (slot + 2) & (slots.length - 1)) {
      let record = slots[slot + 1];
      if (slots[slot] !== hash || records[record] !== end - start) continue;
      let count = records[record + 1];
      let at = start;
      for (record += 2; at < end && records[record] === text.charCodeAt(at); at++) record++;
      if (at < end) continue;
      for (; count > 0; count--, record += 2) ids.push(records[record] | (records[record + 1] << 16));
      return;
    }
    learn(ids, text.slice(start, end), slot, hash);
  }

  return (ids, text, isFirst) => {
    let start = 0;
    let hash = SEED;
    let followsSolid = false;
    for (let at = 0; at <= text.length; at++) {
      const isEnd = at === text.length;
      const unit = isEnd ? 0 : text.charCodeAt(at);
      if (roles[unit] === 0) roles[unit] = roleOf(unit);
      const role = roles[unit];
      if (isEnd || (role === Role.separator && followsSolid)) {
        if (start === 0 && isFirst && startDiffers) append(ids, text.slice(0, at), true);
        else appendChunk(ids, text, start, at, hash);
        start = at;
        hash = SEED;
      }
      if (role !== Role.clinging) followsSolid = role === Role.solid;
      hash = Math.imul(hash ^ unit, 0x01000193);
    }
  };
}
