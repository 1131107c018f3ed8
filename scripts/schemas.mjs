// Writes the JSON schema of tokenloom.json from the contracts. With --check it only fails if the file is out of date.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const repository = fileURLToPath(new URL("..", import.meta.url));
const file = join(repository, "schemas/tokenloom.schema.json");

const contents = `export { z } from "zod";
  export { jobs } from "./src/contracts/jobs";
  export { project } from "./src/contracts/project";`;
const bundled = await build({ stdin: { contents, resolveDir: repository }, bundle: true, format: "esm", write: false });
const { z, jobs, project } = await import(`data:text/javascript,${encodeURIComponent(bundled.outputFiles[0].text)}`);

function toSchema(type) {
  const override = ({ jsonSchema }) => {
    // These two only word the command line's help.
    delete jsonSchema.flag;
    delete jsonSchema.value;
    if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  };
  return z.toJSONSchema(type, { io: "input", target: "draft-7", override });
}

/** Conditions in place of a union, so that the editor completes and faults only the options of the named job. */
function optionsOf(job) {
  const { properties, required } = toSchema(job.options);
  return {
    if: { properties: { job: { const: job.name } }, required: ["job"] },
    // biome-ignore lint/suspicious/noThenProperty: it is a keyword of JSON Schema.
    then: { properties: { job: true, ...properties }, required, additionalProperties: false },
  };
}

const schema = { ...toSchema(project), title: "Tokenloom project", allowComments: true, allowTrailingCommas: true };
schema.properties.recipes.additionalProperties = {
  type: "object",
  required: ["job"],
  properties: {
    job: {
      description: "The job to run. Its options stand beside it.",
      enum: jobs.map(({ name }) => name),
      enumDescriptions: jobs.map(({ summary }) => summary),
    },
  },
  allOf: jobs.map(optionsOf),
};

const text = `${JSON.stringify(schema, null, 2)}\n`;
if (!process.argv.includes("--check")) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
} else if (readFileSync(file, "utf8") !== text) {
  console.error("schemas/tokenloom.schema.json is out of date. Run: node scripts/schemas.mjs");
  process.exit(1);
}
