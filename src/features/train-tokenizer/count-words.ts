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
        // Counting from 0, a chunk of a few long rows would hold none out, so there the count starts at a text's length.
        let count = rows.block.numRows >= HOLD_OUT_EVERY ? 0 : undefined;
        let numHeldOut = 0;
        for (const texts of rows.texts()) {
          count ??= texts[0]?.length ?? 0;
          const into = heldOut && ++count % HOLD_OUT_EVERY === 0 ? heldOut : counter;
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
