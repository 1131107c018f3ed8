// What `openTraining` takes and gives.
import type { DataOptions, TrainingDataOptions } from "../contracts/options";
import type { EncoderSpec } from "../core/encode/spec";
import type { TrainingOptions } from "../model/trainer/config";
import type { Source, SourceNeeds } from "./source";

export type OpenTrainingOptions = TrainingOptions & Omit<TrainingDataOptions, "strict" | "maxProblems" | "cache">;

export interface TrainingSource extends Source {
  /** As the config or the user names it. */
  name: string;
  where: Pick<DataOptions, "data" | "config" | "split">;
}

export interface Training {
  model: EncoderSpec;
  sources: TrainingSource[];
  /** For messages about all the rows: DATA, or else the config. */
  data: string;
}

/** `detect` applies only with no trainer. */
export interface TrainingNeeds extends SourceNeeds {
  /** Which rows come: the training set with its repeats, once each row that the trainer reads, or all of each file. */
  taken?: "trained" | "read" | "all";
}
