import { bundleJobs } from "./bundle";
import { checkJobs } from "./check";
import { datasetsJobs } from "./datasets";
import { encodeJobs } from "./encode";
import { pairsJobs } from "./pairs";
import { mergeJob } from "./parts";
import { prepareJobs } from "./prepare";
import { renderJobs } from "./render";
import { statsJobs } from "./stats";

/** The jobs that the CLI, recipes and tasks offer, in the order of the help. */
export const jobs = [
  ...statsJobs,
  ...encodeJobs,
  ...renderJobs,
  ...checkJobs,
  ...datasetsJobs,
  ...prepareJobs,
  ...pairsJobs,
  ...bundleJobs,
  mergeJob,
] as const;

export type PublicJob = (typeof jobs)[number];
