import { ProblemLog, type ProblemTally } from "../../contracts/problem-log";
import { createWordCounter } from "../../core/tokenizer/word-counter";
import { assetsFolder } from "../../model/assets";
import { ChunkFingerprint } from "../../pass/manifest";
import { type TextSource, textsOf } from "../../pass/texts";
import type { ChunkTask } from "../../worker/pool";
import { HOLD_OUT_EVERY } from "./curve";
import type { TrainingPlan } from "./plan";
import type { WordCounts } from "./word-table";

export interface CountSetup {
  source: TextSource;
  pattern: TrainingPlan["pattern"];
  holdOut: boolean;
  maxProblems: number;
}

export interface CountedChunk {
  numUsed: number;
  numHeldOut: number;
  tally: ProblemTally;
  fingerprint: string;
}

export interface CountedWords {
  words: WordCounts;
  heldOut?: WordCounts;
}

export const start: ChunkTask<CountSetup, CountedChunk, CountedWords> = async (setup) => {
  const counter = createWordCounter(setup.pattern, { assetsFolder });
  const heldOut = setup.holdOut ? createWordCounter(setup.pattern, { assetsFolder }) : undefined;
  return {
    chunk(block) {
      const log = new ProblemLog(setup.maxProblems);
      const fingerprint = new ChunkFingerprint(block);
      // Chunks of a few long rows would never reach their turn, so there the first text's length gives a head start.
      let turn = block.numRows >= HOLD_OUT_EVERY ? 0 : undefined;
      let numUsed = 0;
      let numHeldOut = 0;
      for (let index = 0; index < block.numRows; index++) {
        const texts = textsOf(block.row(index), setup.source, log);
        if (!texts) continue;
        turn ??= texts[0]?.length ?? 0;
        const into = heldOut && ++turn % HOLD_OUT_EVERY === 0 ? heldOut : counter;
        for (const text of texts) {
          into.add(text);
          fingerprint.add(text);
        }
        numUsed++;
        if (into === heldOut) numHeldOut++;
      }
      const tally = { counts: log.counts, problems: log.problems };
      return { numUsed, numHeldOut, tally, fingerprint: fingerprint.finish() };
    },
    finish: () => ({ words: counter.words(), heldOut: heldOut?.words() }),
  };
};
