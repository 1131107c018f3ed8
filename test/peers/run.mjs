// `npm run peers [-- FILTER…]`: compares the product with the Python libraries, on real data.
import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { python, runtimeProgram } from "../../scripts/python.mjs";

if (!process.env.TOKENLOOM_DATA) {
  console.error("TOKENLOOM_DATA is not set. The peers suite needs the folder of real data: see test/peers/README.md.");
  process.exit(2);
}
const filters = process.argv.slice(2);
// Test files run side by side, so a whole run installs first. A filtered one installs only what it uses.
if (filters.length === 0) {
  for (const file of readdirSync("test/peers/requirements")) {
    if (file.endsWith(".txt") && !file.startsWith("bench-")) python(file.replace(/\.txt$/, ""));
  }
  for (const runtime of ["llama.cpp", "ollama"]) runtimeProgram(runtime);
}
execFileSync(process.execPath, ["esbuild.js"], { stdio: "inherit" });
const vitest = ["node_modules/vitest/vitest.mjs", "run", "--config", "test/peers/vitest.config.mjs", ...filters];
process.exit(spawnSync(process.execPath, vitest, { stdio: "inherit" }).status ?? 1);
