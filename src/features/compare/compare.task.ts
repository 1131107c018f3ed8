import { ProblemLog, type ProblemTally } from "../../contracts/problem-log";
import { createTokenizer, type TokenizerSpec } from "../../core/tokenizer/load";
import { type TextSource, textsOf } from "../../pass/texts";
import type { ChunkTask } from "../../worker/pool";
import { Judge, type Usage } from "./judge";
import { scriptRuns } from "./scripts";

export interface CompareSetup {
  source: TextSource;
  tokenizers: TokenizerSpec[];
  maxProblems: number;
}

export interface ComparedChunk {
  numUsed: number;
  tally: ProblemTally;
}

export const start: ChunkTask<CompareSetup, ComparedChunk, Usage[]> = async ({ source, tokenizers, maxProblems }) => {
  const judges = await Promise.all(tokenizers.map(async (spec) => new Judge(await createTokenizer(spec))));
  return {
    chunk(block) {
      const log = new ProblemLog(maxProblems);
      const rows = Array.from({ length: block.numRows }, (_, index) => textsOf(block.row(index), source, log));
      const texts = rows.flatMap((texts) => texts ?? []).map((text) => ({ text, runs: scriptRuns(text) }));
      // One tokenizer at a time, so that its tables stay in the processor's cache.
      for (const judge of judges) for (const { text, runs } of texts) judge.add(text, runs);
      return { numUsed: rows.filter(Boolean).length, tally: { counts: log.counts, problems: log.problems } };
    },
    finish: () => judges.map(({ sums, seen }) => ({ sums, seen })),
  };
};
