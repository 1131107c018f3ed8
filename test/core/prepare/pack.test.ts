import { expect, test } from "vitest";
import { planRows } from "../../../src/core/prepare/pack";
import goldens from "./goldens/packed.json";

test.each(goldens)("rows of $capacity are those of TRL's pack_dataset", ({ capacity, lengths, rows }) => {
  expect(planRows(lengths, capacity)).toEqual(rows);
});
