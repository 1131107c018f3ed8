// The thread that runs jobs: it gives each one its context, and reports how it ended.
import { parentPort } from "node:worker_threads";
import { CancelledError, withoutSecrets } from "../contracts/errors";
import type { FromJob, JobEnvironment, ToJob } from "../contracts/process";
import type { JobContext } from "./context";
import { toFailure } from "./failure";
import { InputsRead } from "./inputs-read";
import { startProfile } from "./profile";
import { loadJob } from "./registry";
import { endSpareThread, startSpareThread } from "./threads";

const PROGRESS_INTERVAL_IN_MS = 100;

const PARTIAL_INTERVAL_IN_MS = 1500;

const send = (message: FromJob): void => parentPort?.postMessage(message);
const awaitedReplies = new Map<number, (paths: string[]) => void>();
let numRequests = 0;
let running: AbortController | undefined;

function request(message: (id: number) => FromJob): Promise<string[]> {
  const id = numRequests++;
  send(message(id));
  return new Promise((resolve) => awaitedReplies.set(id, resolve));
}

function contextOf(environment: JobEnvironment, signal: AbortSignal, inputs: InputsRead): JobContext {
  let last = { phase: "", time: 0 };
  const warned = new Set<string>();
  return {
    environment,
    signal,
    progress(progress) {
      const time = performance.now();
      if (progress.phase === last.phase && time - last.time < PROGRESS_INTERVAL_IN_MS) return;
      last = { phase: progress.phase, time };
      send({ type: "progress", progress });
    },
    declareOutputs(given, { force, data }) {
      const outputs = given.map((output) => (typeof output === "string" ? { path: output } : output));
      return request((id) => ({ type: "outputs", id, declaration: { outputs, force, data, inputs: inputs.paths() } }));
    },
    scratchFolder: async () => (await request((id) => ({ type: "scratch", id })))[0],
    reads: (paths) => inputs.add(paths),
    async emit(lines) {
      if (lines) await request((id) => ({ type: "lines", id, lines }));
    },
    warn(given) {
      const problem = { ...given, at: { ...given.at, file: withoutSecrets(given.at.file) } };
      const key = JSON.stringify(problem);
      if (!warned.has(key)) send({ type: "warning", problem });
      warned.add(key);
    },
  };
}

/** Takes at most a twentieth of the job's time. */
function partialSender(): JobContext["partial"] {
  let due = performance.now() + PARTIAL_INTERVAL_IN_MS;
  return (make) => {
    const start = performance.now();
    if (start < due) return;
    send({ type: "partial", result: make() });
    due = start + Math.max(PARTIAL_INTERVAL_IN_MS, 20 * (performance.now() - start));
  };
}

async function run({ job, options, environment, wantsPartials, pool }: ToJob & { type: "run" }): Promise<FromJob> {
  if (pool) startSpareThread(pool.inputs, pool.workers);
  running = new AbortController();
  const inputs = new InputsRead();
  const context = contextOf(environment, running.signal, inputs);
  if (wantsPartials) context.partial = partialSender();
  const writeProfile = await startProfile();
  try {
    const handler = await (job === "part"
      ? import("./parts/part.job")
      : job === "merge"
        ? import("./parts/merge.job")
        : loadJob(job));
    return { type: "done", result: await handler.run(options as never, context), inputs: inputs.stamps };
  } finally {
    endSpareThread();
    await writeProfile();
    // Also after a failure, whose true cause this then is.
    inputs.assertUnchanged();
  }
}

// With it comes the code that most jobs share (see esbuild.js), while the parent may still read its options.
void import("./pool");

parentPort?.on("message", (message: ToJob) => {
  switch (message.type) {
    case "run":
      return run(message)
        .then(send)
        .catch((error) => send(toFailure(error)));
    case "cancel":
      return running?.abort(new CancelledError());
    case "reply":
      awaitedReplies.get(message.id)?.(message.paths);
      return awaitedReplies.delete(message.id);
  }
});
