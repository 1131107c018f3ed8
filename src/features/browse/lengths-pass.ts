// Every row's lengths. They are the report's own, so a bar of a histogram and the rows behind it agree.
import type { Measure } from "../../contracts/measures";
import { createEncoder, type EncoderSpec } from "../../core/encode/create";
import { definePass } from "../../pass/pass";
import { lengthsByMeasure, measureRow } from "../../pass/row-lengths";

/** Gives for each measure pairs of a row's index in the chunk and a length. */
export const lengthsPass = definePass({
  job: "select-rows",
  phase: "Counting tokens",
  async start(model: EncoderSpec) {
    const encoder = await createEncoder(model);
    return {
      chunk(rows) {
        const pairs = new Map<Measure, number[]>();
        for (const row of rows.records()) {
          for (const [measure, length] of lengthsByMeasure(measureRow(row, encoder.tokenizer, encoder).measured)) {
            if (!pairs.has(measure)) pairs.set(measure, []);
            pairs.get(measure)?.push(row.at.row - 1, length);
          }
        }
        return [...pairs].map(([measure, list]) => [measure, new Uint32Array(list)] as const);
      },
    };
  },
});
