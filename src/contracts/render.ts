export const renderJobs = [] as const;
