import type { Problem } from "../../contracts/problem";
import type { TrainerInfo } from "../../contracts/trainers";
import type { ProcessorSpec } from "../media/processor";
import type { TokenizerSpec } from "../tokenizer/load";
import type { TrainerPlan, TrainOn } from "./encoder";

export type { TrainerPlan };

export interface TemplateSource {
  /** `default`, `tool_use`, `rag`. */
  name: string;
  source: string;
  /** Where it was found. Empty for the built-in one. */
  file: string;
  /** Whether `source` is the whole of `file`, so that its lines are the file's. */
  isWholeFile: boolean;
}

export interface ImageSettings {
  /** Or why the model's images cannot be counted. Absent for a model that takes only text. */
  processor?: ProcessorSpec | { cause: string };
  /** Where relative paths start, if not beside the data. */
  mediaDir?: string;
  /** Where the images at web addresses have been downloaded to, if the user asked for that. */
  fetchedFolder?: string;
}

/** All that an encoder is made from, as plain data that any thread can take. */
export interface EncoderSpec extends ImageSettings {
  tokenizer: TokenizerSpec;
  /** Rows take those of `USED_TEMPLATES`. */
  templates: TemplateSource[];
  /** The user's variables, as the text of a JSON object: a clone would lose `1.0` and the order of keys. */
  variablesJson: string;
  trainOn: TrainOn;
  /** The time that `strftime_now` gives, so that every thread renders the same text. */
  nowInMs: number;
  /** The tokenizer's and the templates'. */
  warnings: Problem[];
  /** Changes with anything that changes text, ids or masks. */
  fingerprint: string;
  /** With it, `tokenizer` and `templates` are those that the trainer trains with. */
  trainer?: TrainerSpec;
}

export interface TrainerSpec {
  info: TrainerInfo;
  plan: TrainerPlan;
  /** The profile's own. */
  settings: unknown;
  /** A shape's `trainerDataset` counts in this list. */
  datasets: { settings: unknown }[];
  /** `--map`. */
  renames?: Record<string, string>;
  /** The model with no trainer. */
  served: EncoderSpec;
}
