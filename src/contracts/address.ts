/** Whether a dataset's source is a URL or a Hub address, and so no path. */
export const isRemote = (source: string): boolean => /^(hf|https?):\/\//i.test(source);
