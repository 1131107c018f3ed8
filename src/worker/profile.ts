import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { threadId } from "node:worker_threads";

/**
 * Starts a CPU profile of this thread if TOKENLOOM_PROFILE names a folder, and gives the function that writes it.
 * Node's own --cpu-prof writes at exit, which a killed process never reaches.
 */
export async function startProfile(): Promise<() => Promise<void>> {
  const folder = process.env.TOKENLOOM_PROFILE;
  if (!folder) return async () => {};
  const session = new (await import("node:inspector/promises")).Session();
  session.connect();
  await session.post("Profiler.enable");
  await session.post("Profiler.start");
  return async () => {
    const { profile } = await session.post("Profiler.stop");
    writeFileSync(join(folder, `thread-${threadId}.cpuprofile`), JSON.stringify(profile));
  };
}
