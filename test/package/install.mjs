// Installs the npm package outside the checkout, from `npm pack` and from a git URL, and uses it there.
import assert from "node:assert/strict";
import { execFileSync, execSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const repository = resolve(import.meta.dirname, "../..");
const root = mkdtempSync(join(tmpdir(), "tokenloom-install-"));
process.once("exit", () => rmSync(root, { recursive: true, force: true }));
const env = { ...process.env, TOKENLOOM_CACHE: join(root, "cache") };
const shell = (command, cwd) => execSync(command, { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

const PROGRAM = `import { stats, type StatsReport } from "tokenloom";
const report: StatsReport = await stats({ data: "node_modules/tokenloom/samples/chat.jsonl" });
// @ts-expect-error: the options are typed.
export const wrong = () => stats({ data: 1 });
console.log(report.num_instances);
`;

const tarball = shell(`npm pack --silent --pack-destination "${root}"`, repository).trim().split("\n").at(-1);
const sources = { "npm pack": join(root, tarball), "a git URL": `git+${pathToFileURL(repository).href}` };
for (const [name, source] of Object.entries(sources)) {
  const folder = join(root, `from ${name} 数据`);
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), '{"private": true}');
  shell(`npm install --no-audit --no-fund --loglevel=error "${source}"`, folder);
  const report = JSON.parse(shell("npx --no tokenloom stats node_modules/tokenloom/samples/chat.jsonl --json", folder));
  assert.equal(report.num_instances, 120);
  writeFileSync(join(folder, "program.mts"), PROGRAM);
  const tsc = [
    join(repository, "node_modules/typescript/bin/tsc"),
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2022",
  ];
  execFileSync(process.execPath, [...tsc, "program.mts"], { cwd: folder, stdio: "inherit" });
  assert.equal(shell("node program.mjs", folder).trim(), "120");
  console.log(`ok    installed from ${name}: the command, the library and its types work`);
}

const packaging = shell("node scripts/package.mjs 2>&1", repository);
assert.doesNotMatch(packaging, /warning/i);
const sizeInMB = statSync(join(repository, "tokenloom.vsix")).size / 1e6;
assert.ok(sizeInMB < 8, `The .vsix has ${sizeInMB} MB.`);
console.log(`ok    the .vsix packs with no warning, at ${sizeInMB.toFixed(1)} MB`);
