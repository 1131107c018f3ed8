import { spawn } from "node:child_process";
import { join } from "node:path";
import { repository } from "./files";

export const cliPath = join(repository, "dist/cli.js");

/** Runs the built CLI. Asynchronous, so that a server in the test's own process can answer it. */
export function cli(args, { cwd, env, input } = {}) {
  return new Promise((resolve, reject) => {
    const child = spawn(process.execPath, [cliPath, ...args.map(String)], { cwd, env: { ...process.env, ...env } });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    child.stdin.on("error", () => {}).end(input);
    child.on("error", reject).on("close", (code) => resolve({ code, ...output }));
  });
}

/** The `--json` result of a run that must succeed. */
export async function cliJson(args, options) {
  const { code, stdout, stderr } = await cli([...args, "--json"], options);
  if (code !== 0) throw new Error(`tokenloom ${args.join(" ")} exited with ${code}:\n${stderr}`);
  return JSON.parse(stdout);
}
