import type { GenerationSource, Source } from "../../core/comparisons/source";
import type { ChunkRows } from "../../pass/chunk-rows";
import { definePass } from "../../pass/pass";
import { type CutSetup, startCutCheck } from "./cut-check";
import { type EntryRules, EntryWriter } from "./entries";

export const pairsPass = definePass({
  job: "pairs",
  phase: "Reading comparisons",
  async start({ rules, cut }: { rules: EntryRules; cut?: CutSetup }) {
    const writer = new EntryWriter(rules, cut && (await startCutCheck(cut)));
    return { chunk: (rows: ChunkRows<Source | GenerationSource>) => writer.readBlock(rows) };
  },
});
