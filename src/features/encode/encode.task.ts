import { ProblemLog, type ProblemTally } from "../../contracts/problem-log";
import { toRecord } from "../../core/records/read";
import type { Shape } from "../../core/records/shape";
import { applyFrame } from "../../core/tokenizer/frame";
import { createTokenizer, type TokenizerSpec } from "../../core/tokenizer/load";
import { loneSurrogate } from "../../core/tokenizer/lone-surrogate";
import type { ChunkTask } from "../../worker/pool";

export interface EncodeSetup {
  spec: TokenizerSpec;
  /** Of plain text. */
  shape: Shape;
  addSpecialTokens: boolean;
  maxProblems: number;
}

export interface EncodedRows {
  lines: string;
  numEncoded: number;
  tally: ProblemTally;
}

export const start: ChunkTask<EncodeSetup, EncodedRows> = async ({ spec, shape, addSpecialTokens, maxProblems }) => {
  const tokenizer = await createTokenizer(spec);
  return {
    chunk(block) {
      const log = new ProblemLog(maxProblems);
      const lines: string[] = [];
      for (let index = 0; index < block.numRows; index++) {
        const { value, problem, at } = block.row(index);
        const outcome = problem ? { problem } : toRecord(value, shape);
        if ("problem" in outcome) {
          log.add({ at: "path" in outcome ? { ...at, path: outcome.path } : at, ...outcome.problem });
        } else if (outcome.record.kind === "text") {
          const { text } = outcome.record;
          if (!text.isWellFormed()) log.add(loneSurrogate(at));
          const ids = tokenizer.encode(text);
          lines.push(
            `{"input_ids":[${(addSpecialTokens ? applyFrame(tokenizer.frames.single, ids).ids : ids).join()}]}\n`,
          );
        }
      }
      return { lines: lines.join(""), numEncoded: lines.length, tally: { counts: log.counts, problems: log.problems } };
    },
  };
};
