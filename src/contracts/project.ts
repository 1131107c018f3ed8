// tokenloom.json. Its paths count from the folder that holds it.
import * as z from "zod";
import { lengthOptions, modelOptions, rowOptions, sourceOptions, tokenizerSource, trainerOptions } from "./options";

/** What the editor remembers of a dataset. Each key is the job option of that name. */
export const datasetSettings = z.object({
  tokenizer: tokenizerSource
    .nullable()
    .optional()
    .describe("A folder, a tokenizer.json, a SentencePiece .model or a Hub id; null for the built-in tokenizer."),
  template: modelOptions.template,
  templateName: modelOptions.templateName,
  variables: modelOptions.variables,
  trainOn: modelOptions.trainOn.unwrap().optional().describe("Which tokens are under the loss."),
  mediaDir: modelOptions.mediaDir,
  ...trainerOptions,
  map: rowOptions.map,
  maxLength: lengthOptions.maxLength,
  overflow: lengthOptions.overflow.unwrap().optional().describe("What a row past the maximum length loses."),
});
export type DatasetSettings = z.infer<typeof datasetSettings>;

const datasetEntry = z.strictObject({ ...sourceOptions, ...datasetSettings.shape });
export type DatasetEntry = z.infer<typeof datasetEntry>;

/** Names a dataset. Outside tokenloom.json, a local `data` is absolute, and a YAML file stands for all that a trainer's config names. */
export type DatasetRef = Pick<DatasetEntry, "data" | "config" | "split"> & {
  /** The trainer's config through which the editor reached it, and whose settings it has. */
  ofConfig?: string;
};

/** A job's name beside its options, which that job's own schema checks when the recipe runs. */
const recipe = z.looseObject({ job: z.string() });
export type Recipe = z.infer<typeof recipe>;

export const project = z.strictObject({
  $schema: z.string().optional(),
  format_version: z.literal(1).default(1).describe("The version of this file's format."),
  defaults: z
    .strictObject(datasetSettings.omit({ map: true }).shape)
    .optional()
    .describe("The workspace's model, trainer and length: the settings of each dataset that has none of its own."),
  datasets: z.array(datasetEntry).default([]).describe("Datasets, each with the settings that the editor uses for it."),
  tokenizers: z.array(tokenizerSource).default([]).describe("Tokenizers to offer, beside those in the workspace."),
  recipes: z.record(z.string(), recipe).default({}).describe("Jobs to run again by name: tokenloom run NAME."),
  bundles: z.array(z.string().min(1)).default([]).describe("Bundles to list, beside those in the workspace."),
});
export type Project = z.infer<typeof project>;
