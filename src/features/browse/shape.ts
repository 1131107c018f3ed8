import { InputError } from "../../contracts/errors";
import type { DataOptions } from "../../contracts/options";
import type { Problem } from "../../contracts/problem";
import type { Dataset } from "../../core/datasets/dataset";
import type { Shape } from "../../core/records/shape";
import { shapeOf } from "../../pass/input";

/** Rows of no known shape can still be counted and browsed. */
export async function shapeOrProblem(
  dataset: Dataset,
  options: Pick<DataOptions, "data" | "map">,
): Promise<{ shape?: Shape; problem?: Problem }> {
  try {
    return { shape: await shapeOf(dataset, options) };
  } catch (error) {
    if (error instanceof InputError) return { problem: error.problem };
    throw error;
  }
}
