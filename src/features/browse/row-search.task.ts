import type { ChunkTask } from "../../worker/pool";
import { searchBlock } from "./search";

export const start: ChunkTask<string, Uint32Array> = async (search) => ({
  chunk: (block) => searchBlock(block, search),
});
