// The parts of building a tokenizer's tables that need the engine itself.
import { noteJoin } from "./joins";
import { atLeast } from "./memory";
import { lastRank, mergePiece } from "./merge";
import { CHARACTER } from "./pairs";

let ids: usize = 0;

/** The rank of the merge that makes the token from its bytes; -1 if merging never makes it, -2 if it needs none. */
export function rankOfToken(at: usize, end: usize, id: u32): i32 {
  ids = atLeast(ids, <u64>(end - at) * 4 + 16);
  if (mergePiece(at, end, ids) != 1 || load<u32>(ids) != id) return -1;
  return end - at == 1 ? -2 : lastRank;
}

/** Notes the boundary of each of the `count` merges. A token's bytes are at `bytes`, from `ends[id]` to `ends[id + 1]`. */
export function noteJoins(records: usize, count: u32, bytes: usize, ends: usize): void {
  for (const last = records + count * 16; records < last; records += 16) {
    const left = load<u32>(records);
    if (left == CHARACTER) continue;
    const merged = ends + load<u32>(records, 8) * 4;
    const boundary = load<u32>(merged) + load<u32>(ends + left * 4, 4) - load<u32>(ends + left * 4);
    noteJoin(bytes + boundary, boundary - load<u32>(merged), load<u32>(merged, 4) - boundary);
  }
}
