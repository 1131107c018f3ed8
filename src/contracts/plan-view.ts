// The messages of the page that shows a plan.
import type { JobResult } from "./job";
import type { planJob } from "./plan";
import type { Problem } from "./problem";

export interface PlanEvent {
  type: "show";
  label: string;
  plan: JobResult<typeof planJob>;
  warnings: Problem[];
  /** A file that it was made from has changed. */
  isStale: boolean;
}

export type PlanRequests = Record<"options" | "again" | "saveRecipe", () => void>;
