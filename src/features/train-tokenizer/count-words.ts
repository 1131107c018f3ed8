import { createWordCounter } from "../../core/tokenizer/word-counter";
import { definePass } from "../../pass/pass";
import { HOLD_OUT_EVERY } from "./curve";
import type { TrainingPlan } from "./plan";
import type { WordCounts } from "./word-table";

export interface CountSetup {
  pattern: TrainingPlan["pattern"];
  holdOut: boolean;
  assetsFolder: string;
}

export interface CountedWords {
  words: WordCounts;
  heldOut?: WordCounts;
}

/** A chunk's result is the number of its rows that were held out. */
export const countWordsPass = definePass({
  job: "train-tokenizer",
  phase: "Counting words",
  async start(setup: CountSetup) {
    const counter = createWordCounter(setup.pattern, setup);
    const heldOut = setup.holdOut ? createWordCounter(setup.pattern, setup) : undefined;
    return {
      chunk(rows) {
        // Chunks of a few long rows would never reach their turn, so there the first text's length gives a head start.
        let turn = rows.block.numRows >= HOLD_OUT_EVERY ? 0 : undefined;
        let numHeldOut = 0;
        for (const texts of rows.texts()) {
          turn ??= texts[0]?.length ?? 0;
          const into = heldOut && ++turn % HOLD_OUT_EVERY === 0 ? heldOut : counter;
          for (const text of texts) {
            into.add(text);
            rows.addToFingerprint(text);
          }
          if (into === heldOut) numHeldOut++;
        }
        return numHeldOut;
      },
      finish: (): CountedWords => ({ words: counter.words(), heldOut: heldOut?.words() }),
    };
  },
});
