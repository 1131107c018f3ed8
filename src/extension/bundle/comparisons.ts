// The training that each bundle was last compared with, so that its editor goes on showing the differences.
import type { TrainingOptions } from "../../contracts/bundle";
import type { Services } from "../services";

export type Comparison = Partial<TrainingOptions>;

const keyOf = (bundle: string): string => `bundleComparison:${bundle}`;

export function comparisonOf({ memory }: Services, bundle: string): Comparison {
  return memory.get(keyOf(bundle)) ?? {};
}

export function setComparison({ memory }: Services, bundle: string, comparison?: Comparison): Promise<void> {
  return memory.set(keyOf(bundle), comparison);
}
