import { defineProfile } from "../profile";
import { isHarmless } from "./harmless-keys";
import { plan } from "./plan";
import { readDatasets } from "./read-datasets";
import { rowEncoder } from "./row-encoder";
import type { DatasetSettings, Settings } from "./settings";
import { THINKING_TAGS } from "./turns";

export const profile = defineProfile<Settings, DatasetSettings>({
  package: { folder: "axolotl", distribution: "axolotl", testedVersion: "0.19.0" },
  keys: { model: "base_model", tokenizer: ["tokenizer_config", "base_model_config"], maxLength: "sequence_len" },
  flags: {
    "trainOn=all": { train_on_inputs: true },
    "overflow=drop": { excess_length_strategy: "drop" },
  },
  isHarmless,
  datasets: async (context) => readDatasets(context),
  plan,
  plainRows: ({ eotTokens = [], minLength }) => ({ needles: [...eotTokens, ...THINKING_TAGS.flat()], minLength }),
  start: (settings, context) => (dataset, shape) => rowEncoder(settings, dataset ?? settings.otherRows, shape, context),
});
