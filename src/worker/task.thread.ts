// A worker thread of the pool. It answers requests in the order in which they came.
import { parentPort } from "node:worker_threads";
import { toFailure } from "./failure";
import { loadJob } from "./registry";
import { findTask, startTask, type TaskRunner } from "./task";
import type { ThreadReply, ThreadRequest } from "./threads";

let runner: TaskRunner<unknown, unknown>;
let queue = Promise.resolve();

async function answer(request: ThreadRequest): Promise<unknown> {
  if (request.type === "run") return runner.run(request.chunk);
  if (request.type === "finish") return runner.finish();
  await loadJob(request.task.job);
  runner = await startTask(findTask(request.task), request.setup);
  return undefined;
}

const send = (reply: ThreadReply): void => parentPort?.postMessage(reply);

parentPort?.on("message", (request: ThreadRequest) => {
  queue = queue
    .then(() => answer(request))
    .then((value) => send({ type: "value", value }))
    .catch((error) => send(toFailure(error)));
});
