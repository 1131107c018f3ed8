import { createEncoder } from "../../core/encode/create";
import type { ChunkTask } from "../../worker/pool";
import { type RenderedRows, type RenderSetup, renderRows } from "./lines";

export const start: ChunkTask<RenderSetup, RenderedRows> = async (setup) => {
  const encoder = await createEncoder(setup.model);
  return {
    chunk: (block) =>
      renderRows(
        Array.from({ length: block.numRows }, (_, index) => block.row(index)),
        encoder,
        setup,
      ),
  };
};
