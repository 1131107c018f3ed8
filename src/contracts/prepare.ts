export const prepareJobs = [] as const;
