export const encodeJobs = [] as const;
