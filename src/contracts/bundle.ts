export const bundleJobs = [] as const;
