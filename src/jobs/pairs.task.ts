import { type BlockEntries, type EntryRules, EntryWriter } from "../core/pairs/entries";
import type { GenerationSource, Source } from "../core/pairs/sources/source";
import { type CutSetup, startCutCheck } from "./pairs/cut-check";
import type { ChunkTask } from "./pool";

export interface PairsSetup {
  source: Source | GenerationSource;
  rules: EntryRules;
  cut?: CutSetup;
}

export const start: ChunkTask<PairsSetup, BlockEntries> = async ({ source, rules, cut }) => {
  const writer = new EntryWriter(rules, cut && (await startCutCheck(cut)));
  return { chunk: (block) => writer.readBlock(block, source) };
};
