// The JSON schema of tokenloom.json, from the contracts.
import { contracts } from "./contracts.mjs";

const { jsonSchemaOf, jobs, project } = contracts;
const toSchema = (type) => jsonSchemaOf(type, "draft-7");

/** Conditions in place of a union, so that the editor completes and faults only the options of the named job. */
function optionsOf(job) {
  const { properties, required } = toSchema(job.options);
  return {
    if: { properties: { job: { const: job.name } }, required: ["job"] },
    // biome-ignore lint/suspicious/noThenProperty: it is a keyword of JSON Schema.
    then: { properties: { job: true, ...properties }, required, additionalProperties: false },
  };
}

export function projectSchema() {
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

  return schema;
}
