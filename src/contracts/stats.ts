export const statsJobs = [] as const;
