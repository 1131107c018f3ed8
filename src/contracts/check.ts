export const checkJobs = [] as const;
