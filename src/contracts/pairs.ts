export const pairsJobs = [] as const;
