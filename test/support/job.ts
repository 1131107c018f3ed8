import { parseOptions } from "../../src/contracts/parse-options";
import { readEnvironment } from "../../src/runner/environment";
import { loadJob } from "../../src/worker/registry";
import { parseJsonl, scratchFolder } from "./files";

/** Runs a job in this process, on one thread. It gives the result, the lines that it emitted and its warnings. */
export async function runJobHere(job, options, environment = {}) {
  const warnings = [];
  let emitted = "";
  const context = {
    signal: new AbortController().signal,
    environment: { ...readEnvironment(), python: { active: [], onPath: [] }, ...environment },
    declareOutputs: async (outputs) => outputs.map((output) => output.path ?? output),
    scratchFolder: async () => scratchFolder(),
    emit: async (lines) => {
      emitted += lines;
    },
    warn: (problem) => warnings.push(problem),
    progress() {},
    reads() {},
  };
  const given = "workers" in job.options.shape ? { workers: 1, ...options } : options;
  const result = await (await loadJob(job.name)).run(parseOptions(job, given), context);
  return { result, lines: parseJsonl(emitted), warnings };
}
