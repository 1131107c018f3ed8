import type { Measure } from "../../contracts/measures";
import type { EncoderSpec } from "../../core/encode/spec";
import { toRecord } from "../../core/records/read";
import type { Shape } from "../../core/records/shape";
import type { ChunkTask } from "../../worker/pool";
import { createCounter } from "./lengths";

export interface LengthsSetup {
  shape: Shape;
  model: EncoderSpec;
}

/** For each measure, pairs of a row's index in the chunk and a length. */
export type ChunkLengths = [Measure, Uint32Array][];

export const start: ChunkTask<LengthsSetup, ChunkLengths> = async ({ shape, model }) => {
  const counter = await createCounter(model);
  return {
    chunk(block) {
      const pairs = new Map<string, number[]>();
      for (let index = 0; index < block.numRows; index++) {
        const { value } = block.row(index);
        const outcome = value === undefined ? undefined : toRecord(value, shape);
        if (!outcome || "problem" in outcome) continue;
        for (const [measure, lengths] of Object.entries(counter.measure(outcome.record).lengths)) {
          const list = pairs.get(measure) ?? [];
          pairs.set(measure, list);
          for (const length of lengths) list.push(index, length);
        }
      }
      return [...pairs].map(([measure, list]) => [measure as Measure, new Uint32Array(list)]);
    },
  };
};
