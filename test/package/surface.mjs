// Everything that programs may rely on, one line each. Run it to add what is new to surface.txt; it removes nothing.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { contracts } from "../../scripts/contracts.mjs";

const { z, jobs, project, flagOf, CHECK_CODES } = contracts;
const require = createRequire(import.meta.url);
const snapshot = join(import.meta.dirname, "surface.txt");

/** The paths of a JSON schema with their types, and the values of its enums. */
function* pathsOf(schema, path) {
  for (const branch of schema.anyOf ?? schema.oneOf ?? []) yield* pathsOf(branch, path);
  if (schema.type) yield `${path}: ${schema.type}`;
  for (const value of schema.enum ?? []) yield `${path} = ${value}`;
  for (const [key, property] of Object.entries(schema.properties ?? {})) yield* pathsOf(property, `${path}.${key}`);
  for (const inner of [schema.items, schema.additionalProperties])
    if (inner && inner !== true) yield* pathsOf(inner, `${path}[]`);
}

function* jobSurface(job) {
  const options = z.toJSONSchema(job.options, { io: "input" });
  yield* pathsOf(options, `${job.name} options`);
  yield `${job.name} requires ${(options.required ?? []).join(", ") || "nothing"}`;
  if (job.shardable) yield `${job.name} --shard`;
  for (const [name, { default: preset }] of Object.entries(options.properties)) {
    const flag = name === job.positional ? `<${name}>` : `--${flagOf(name, job.options.shape[name])}`;
    yield `${job.name} ${flag}${preset === undefined ? "" : ` default ${JSON.stringify(preset)}`}`;
  }
  yield* pathsOf(z.toJSONSchema(job.result, { unrepresentable: "any" }), `${job.name} result`);
}

export function currentSurface() {
  const { contributes, bin } = require("../../package.json");
  const settings = [contributes.configuration].flat().flatMap(({ properties }) => Object.entries(properties));
  return [
    ...new Set([
      ...jobs.flatMap((job) => [...jobSurface(job)]),
      ...pathsOf(z.toJSONSchema(project, { io: "input" }), "tokenloom.json"),
      ...Object.keys(CHECK_CODES).map((code) => `check code ${code}`),
      ...contributes.commands.map(({ command }) => `command ${command}`),
      ...contributes.customEditors.map(({ viewType }) => `editor ${viewType}`),
      ...contributes.taskDefinitions.flatMap((task) => [...pathsOf({ ...task, type: "object" }, `task ${task.type}`)]),
      ...settings.flatMap(([name, setting]) => [...pathsOf(setting, `setting ${name}`)]),
      ...Object.keys(bin).map((name) => `bin ${name}`),
      ...Object.keys(require("../../dist/index.js")).map((name) => `export ${name}`),
    ]),
  ];
}

export const promisedSurface = () => (existsSync(snapshot) ? readFileSync(snapshot, "utf8").trimEnd().split("\n") : []);

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  // The exports are read from the built library, which may be missing or older than the jobs.
  execFileSync(process.execPath, ["esbuild.js"], { cwd: join(import.meta.dirname, "../.."), stdio: "inherit" });
  writeFileSync(snapshot, `${[...new Set([...promisedSurface(), ...currentSurface()])].sort().join("\n")}\n`);
}
