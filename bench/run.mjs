// `npm run bench [-- SUITE… --quick]`: prints Markdown tables of our jobs beside their peers.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir, totalmem } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Bench } from "./harness.mjs";

const { values, positionals } = parseArgs({ options: { quick: { type: "boolean" } }, allowPositionals: true });
const all = readdirSync("bench/suites").map((file) => file.replace(/\.mjs$/, ""));

execFileSync(process.execPath, ["esbuild.js", "--minify"], { stdio: "inherit" });
const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${availableParallelism()} cores of ${cpus()[0].model}, ${memory}, Node ${process.versions.node}`);

for (const name of positionals.length > 0 ? positionals : all) {
  const scratch = mkdtempSync(join(tmpdir(), "tokenloom-bench-"));
  console.log(`\n## ${name}`);
  try {
    const { default: suite } = await import(`./suites/${name}.mjs`);
    await suite(new Bench({ scratch, quick: values.quick }));
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
