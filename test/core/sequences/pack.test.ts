import { expect, test } from "vitest";
import { planRows } from "../../../src/core/sequences/pack";
import goldens from "../../features/train-tokenizer/goldens/packed.json";

test.each(goldens)("rows of $capacity are those of TRL's pack_dataset", ({ capacity, lengths, rows }) => {
  expect(planRows(lengths, capacity)).toEqual(rows);
});
