// The parts of building a tokenizer's tables that need the engine itself.
import { noteJoin } from "./joins";
import { CHARACTER } from "./pairs";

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
