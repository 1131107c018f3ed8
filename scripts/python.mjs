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

/** Does `install` unless the folder already holds what `wanted` lists. */
function ensure(folder, wanted, install) {
  const stamp = join(folder, "installed.txt");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  install();
  writeFileSync(stamp, wanted);
}

const CONDA_PACKAGES = { "llama.cpp": "llama.cpp=9222=cpu*", ollama: "ollama=0.24.0=cpu*" };

/** A program of llama.cpp or Ollama, installed on first use. Each has its own prefix, since their libraries clash. */
export function runtimeProgram(runtime, name = runtime) {
  const [prefix, wanted] = [join(devCache, runtime), CONDA_PACKAGES[runtime]];
  ensure(prefix, wanted, () =>
    run("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", wanted]),
  );
  return join(prefix, "bin", name);
}

/** One torch for all trainers. conda-forge's is for the CPU alone, and a fifth the size of PyPI's with its CUDA. */
function pythonWithTorch() {
  const prefix = join(devCache, "torch");
  const packages = ["python=3.11", "pytorch=2.13.*=cpu_generic*", "torchvision"];
  ensure(prefix, packages.join("\n"), () =>
    run("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", ...packages]),
  );
  return windows ? join(prefix, "python.exe") : program(prefix, "python");
}

const requirementsOf = (name) => fileURLToPath(new URL(`../test/peers/requirements/${name}.txt`, import.meta.url));

/**
 * The interpreter of an environment that holds `test/peers/requirements/NAME.txt`, installed on first use.
 * If there is an `over-torch/NAME.txt` too, the environment sees the shared torch, and holds those packages without
 * their dependencies, which would bring another.
 */
export function python(name = "core") {
  const [plain, overTorch] = [name, `over-torch/${name}`].map(requirementsOf);
  const needsTorch = existsSync(overTorch);
  const environment = join(devCache, "python", name);
  const interpreter = program(environment, "python");
  const wanted = readFileSync(plain, "utf8") + (needsTorch ? readFileSync(overTorch, "utf8") : "");
  const base = needsTorch ? [pythonWithTorch(), "--system-site-packages"] : [">=3.11,<3.13"];
  ensure(environment, wanted, () => {
    run(uv(), ["venv", "--quiet", "--clear", "--python", ...base, environment]);
    const install = ["pip", "install", "--quiet", "--python", interpreter];
    run(uv(), [...install, "-r", plain]);
    if (needsTorch) run(uv(), [...install, "--no-deps", "-r", overTorch]);
  });
  return interpreter;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(python(process.argv[2]));
