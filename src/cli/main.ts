#!/usr/bin/env node
import { JobProcess } from "../runner/process";

// The job's process starts up while this one loads its schemas and reads its flags.
const child = new JobProcess({ stdin: true });

import("./program").then(async ({ runProgram }) => {
  process.exitCode = await runProgram(process.argv.slice(2), child);
  await child.kill();
});
