// The training that each bundle was last compared with, so that its editor goes on showing the differences.
import type { TrainingOptions } from "../../contracts/bundle";
import type { Services } from "../services";

export type Comparison = Partial<TrainingOptions>;

const keyOf = (bundle: string): string => `bundleComparison:${bundle}`;

export function comparisonOf({ context }: Services, bundle: string): Comparison {
  return context.workspaceState.get<Comparison>(keyOf(bundle), {});
}

export function setComparison({ context }: Services, bundle: string, comparison?: Comparison): Thenable<void> {
  return context.workspaceState.update(keyOf(bundle), comparison);
}
