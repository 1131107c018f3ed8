// A worker thread of the pool. It answers requests in the order in which they came.
import { parentPort, workerData } from "node:worker_threads";
import { toFailure } from "./failure";
import { type Lane, type LaneReply, type LaneRequest, startLane } from "./lane";
import { loadModule } from "./modules";

// A thread that starts early is told its likely task. If that cannot be loaded, the request to start will say so.
if (workerData) loadModule(workerData, "task").catch(() => {});

let lane: Lane<unknown, unknown>;
let queue = Promise.resolve();

async function answer(request: LaneRequest): Promise<unknown> {
  if (request.type === "run") return lane.run(request.chunk);
  if (request.type === "finish") return lane.finish();
  lane = await startLane(request.task, request.setup);
  return undefined;
}

const send = (reply: LaneReply): void => parentPort?.postMessage(reply);

parentPort?.on("message", (request: LaneRequest) => {
  queue = queue
    .then(() => answer(request))
    .then((value) => send({ type: "value", value }))
    .catch((error) => send(toFailure(error)));
});
