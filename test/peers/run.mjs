// `npm run peers [-- FILTER… | --short]`: compares the product with the Python libraries, on real data.
import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { python, runtimeProgram } from "../../scripts/python.mjs";

/** `--short` leaves out the tests whose names start so, and the environments that only they need. */
const LONG_TESTS = [
  "axolotl",
  "llamafactory",
  "trainers/",
  "trainer-outlines",
  "masks",
  "images",
  "swift",
  "gguf",
  "serving",
];
const THEIR_ENVIRONMENTS = ["axolotl", "llamafactory", "swift", "vision"];

if (!process.env.TOKENLOOM_DATA) {
  console.error("TOKENLOOM_DATA is not set. The peers suite needs the folder of real data: see docs/development.md.");
  process.exit(2);
}
const isShort = process.argv.includes("--short");
const filters = process.argv.slice(2).filter((word) => word !== "--short");
// Test files run side by side, so a whole run installs first. A filtered one installs only what it uses.
if (filters.length === 0) {
  for (const file of readdirSync("test/peers/requirements")) {
    const name = /^(?!bench-)(.*)\.txt$/.exec(file)?.[1];
    if (name && !(isShort && THEIR_ENVIRONMENTS.includes(name))) python(name);
  }
  for (const runtime of isShort ? [] : ["llama.cpp", "ollama"]) runtimeProgram(runtime);
}
execFileSync(process.execPath, ["esbuild.js"], { stdio: "inherit" });
const leftOut = isShort ? LONG_TESTS.map((start) => `--exclude=test/peers/${start}*.test.ts`) : [];
const vitest = [
  "node_modules/vitest/vitest.mjs",
  "run",
  "--config",
  "test/peers/vitest.config.mjs",
  ...leftOut,
  ...filters,
];
process.exit(spawnSync(process.execPath, vitest, { stdio: "inherit" }).status ?? 1);
