import type { Measure } from "../../contracts/measures";
import type { Lengths } from "../../contracts/rows-view";
import { createEncoder } from "../../core/encode/create";
import type { EncoderSpec } from "../../core/encode/spec";
import { measureRow } from "../../pass/row-lengths";
import type { Counter } from "./present";

/** It stands on the report's own measure, so a bar of a histogram and the rows behind it agree. */
export async function createCounter(spec: EncoderSpec): Promise<Counter> {
  const encoder = await createEncoder(spec);
  const meter = { tokenizer: encoder.tokenizer, encoder };
  return {
    count: (text) => encoder.tokenizer.count(text),
    measure(record) {
      const row = measureRow(record, meter);
      const lengths: Lengths = {};
      for (const [measure, length] of Object.entries(row.lengths)) lengths[measure as Measure] = [length];
      for (const { role, length } of row.turns ?? []) {
        lengths[role] ??= [];
        lengths[role].push(length);
      }
      return { lengths, failure: row.failure };
    },
  };
}
