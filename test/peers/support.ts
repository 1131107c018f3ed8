import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { python } from "../../scripts/python.mjs";

/** A file in the folder of real data. */
export function realData(path) {
  if (!process.env.TOKENLOOM_DATA) throw new Error("TOKENLOOM_DATA is not set: see test/peers/README.md.");
  return join(process.env.TOKENLOOM_DATA, path);
}

/** Runs a script in one of the environments in `requirements`, with JSON on its standard input and output. */
export async function askPeer(script, input, environment = "core") {
  const running = promisify(execFile)(python(environment), [script], { maxBuffer: 2 ** 30 });
  running.child.stdin.end(JSON.stringify(input));
  return JSON.parse((await running).stdout);
}
