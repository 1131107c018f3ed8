export const datasetsJobs = [] as const;
