// The messages of the mixer, which is part of the page that shows datasets side by side.
import type { MixOptions, MixResult } from "./mix";
import type { Action, Problem } from "./problem";

/** What can move with nothing counted again. The first four are options of `mix`. */
export interface MixerSettings extends Pick<MixOptions, "by" | "budget" | "maxRepeats"> {
  /** Without it each source weighs its own size. */
  weight?: number[];
  sequencesPerStep: number;
  epochs: number;
}

export const FIRST_SETTINGS: MixerSettings = { by: "tokens", maxRepeats: 1, sequencesPerStep: 8, epochs: 1 };

export interface MixerSupply {
  sources: Pick<MixResult["sources"][number], "name" | "available" | "dropped" | "num_dropped" | "num_validation">[];
  /** The model that all sources were counted with. */
  model: string;
  maxLength?: number;
  isPacked: boolean;
  /** The labels of the other options that were chosen. */
  chosen: string[];
  warnings: Problem[];
  settings: MixerSettings;
}

export interface MixerRequests {
  /** Reads every source once. */
  measureMix(): MixerSupply;
  keepMix(settings: MixerSettings): void;
  /** Replies when the list of options has closed, with whether the sources must be measured again. */
  mixOptions(action?: Action): boolean;
  writeMix(settings: MixerSettings): void;
}
