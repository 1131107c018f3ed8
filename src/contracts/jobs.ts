import { jobs } from "./jobs.generated";

/** The jobs that the CLI, recipes and tasks offer, in the order of the help. */
export { jobs };

export type PublicJob = (typeof jobs)[number];
