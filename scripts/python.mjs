// Python environments for the peers suite and the benchmarks. The product itself needs no Python.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** Outside the checkout, so that several clones share the large downloads. */
export const devCache = process.env.TOKENLOOM_DEV_CACHE ?? join(homedir(), ".cache", "tokenloom-dev");

const windows = process.platform === "win32";
const program = (environment, name) => join(environment, windows ? "Scripts" : "bin", name + (windows ? ".exe" : ""));
const run = (file, args) => execFileSync(file, args, { stdio: ["ignore", 2, 2] });

function uv() {
  const environment = join(devCache, "uv");
  if (!existsSync(program(environment, "uv"))) {
    run(windows ? "python" : "python3", ["-m", "venv", environment]);
    run(program(environment, "python"), ["-m", "pip", "install", "--quiet", "uv"]);
  }
  return program(environment, "uv");
}

/** The interpreter of an environment that holds `test/peers/requirements/NAME.txt`, installed on first use. */
export function python(name = "core") {
  const requirements = fileURLToPath(new URL(`../test/peers/requirements/${name}.txt`, import.meta.url));
  const environment = join(devCache, "python", name);
  const interpreter = program(environment, "python");
  const stamp = join(environment, "installed.txt");
  const wanted = readFileSync(requirements, "utf8");
  if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== wanted) {
    if (!existsSync(interpreter)) run(uv(), ["venv", "--quiet", "--python", ">=3.11,<3.13", environment]);
    run(uv(), ["pip", "install", "--quiet", "--python", interpreter, "-r", requirements]);
    writeFileSync(stamp, wanted);
  }
  return interpreter;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(python(process.argv[2]));
