import type { GenerationSource, Source } from "../../core/comparisons/source";
import type { ChunkTask } from "../../worker/pool";
import { type CutSetup, startCutCheck } from "./cut-check";
import { type BlockEntries, type EntryRules, EntryWriter } from "./entries";

export interface PairsSetup {
  source: Source | GenerationSource;
  rules: EntryRules;
  cut?: CutSetup;
}

export const start: ChunkTask<PairsSetup, BlockEntries> = async ({ source, rules, cut }) => {
  const writer = new EntryWriter(rules, cut && (await startCutCheck(cut)));
  return { chunk: (block) => writer.readBlock(block, source) };
};
