/** Runs `work` at once, or once more after the run in progress, however many calls come meanwhile. */
export function latestOnly(work: () => Promise<unknown>): () => void {
  let isRunning = false;
  let isStale = false;
  const run = async (): Promise<void> => {
    isStale = true;
    if (isRunning) return;
    isRunning = true;
    while (isStale) {
      isStale = false;
      await work();
    }
    isRunning = false;
  };
  return () => void run();
}
