// `npm run fuzz [-- TARGET… --seconds N --timeout N]`: coverage-guided fuzzing of our own parsers with jsfuzz, outside CI.
// The corpus and any find stay in the development cache. Make each find a test.
import { execFileSync, execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { devCache } from "../../scripts/python.mjs";

const [datasets, bundles] = ["test/core/datasets/goldens", "test/features/bundle/goldens"];
const inDatasets = (name) => `${datasets}/${name}`;
const SEEDS = {
  json: ["test/json/goldens/values.json"],
  rows: [
    "samples/faulty.jsonl",
    "samples/comparisons.jsonl",
    "test/json/goldens/values.json",
    `${datasets}/chat-literals.csv`,
  ],
  parquet: ["types.parquet", "types-v2-zstd.parquet", "encodings.parquet", "chat.parquet"].map(inDatasets),
  arrow: ["types-stream.arrow", "types-lz4.arrow", "types-zstd.arrow", "layouts.arrow"].map(inDatasets),
  zstd: ["chat.jsonl.zst", "checked.jsonl.zst"].map(inDatasets),
  sentencepiece: [`${bundles}/small.model`],
  tflite: ["samples/tiny.tflite"],
  bundle: [`${bundles}/google.task`, `${bundles}/google.litertlm`],
};

const { values, positionals } = parseArgs({
  // The first input's time includes that of instrumenting the code.
  options: { seconds: { type: "string", default: "60" }, timeout: { type: "string", default: "30" } },
  allowPositionals: true,
});
const home = join(devCache, "fuzz");
const jsfuzz = join(home, "node_modules/jsfuzz/build/src/index.js");
mkdirSync(home, { recursive: true });
if (!existsSync(jsfuzz))
  execSync("npm install --prefix . --ignore-scripts jsfuzz@1.0.15", { cwd: home, stdio: "inherit" });
execFileSync(process.execPath, ["esbuild.js"], { stdio: "inherit" });
await build({
  entryPoints: ["test/fuzz/targets.ts"],
  outfile: join(home, "targets.js"),
  bundle: true,
  platform: "node",
  mainFields: ["module", "main"],
  // The newest syntax that the fuzzer can instrument.
  target: "es2017",
  logLevel: "error",
});

for (const name of positionals.length > 0 ? positionals : Object.keys(SEEDS)) {
  mkdirSync(join(home, name), { recursive: true });
  for (const seed of SEEDS[name]) copyFileSync(seed, join(home, name, basename(seed)));
  const fuzzer = spawn(
    process.execPath,
    // Its versifier, which guesses the grammar of a text, runs out of memory on JSON.
    [
      jsfuzz,
      "targets.js",
      name,
      "--no-versifier",
      "--timeout",
      values.timeout,
      "--exact-artifact-path",
      `${name}.find`,
    ],
    {
      cwd: home,
      env: { ...process.env, FUZZ_TARGET: name, FUZZ_ASSETS: resolve("dist/assets") },
      stdio: ["ignore", "pipe", "inherit"],
    },
  );
  let log = "";
  fuzzer.stdout.on("data", (text) => {
    log += text;
  });
  // Its worker ends when the channel to it closes.
  const timer = setTimeout(() => fuzzer.kill(), values.seconds * 1000);
  await once(fuzzer, "close");
  clearTimeout(timer);
  const found = !fuzzer.killed || log.includes("=====");
  console.log(`${name}: ${log.match(/^#\d+ (NEW|PULSE).*/gm)?.at(-1)}`);
  if (found) console.log(`${log.replace(/^#.*\n/gm, "").slice(0, 3000)}\nThe input is ${join(home, name)}.find`);
  if (found) process.exitCode = 1;
}
