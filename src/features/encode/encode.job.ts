import type { encodeJob } from "../../contracts/encode";
import { applyFrame } from "../../core/tokenizer/frame";
import { createTokenizer, type TokenizerSpec } from "../../core/tokenizer/load";
import { jsonList } from "../../io/number-lists";
import { loadTokenizer, noteIfBuiltIn } from "../../model/load-tokenizer";
import { definePass, runPass } from "../../pass/pass";
import { openSource } from "../../pass/source";
import { findTextColumn } from "../../pass/texts";
import type { JobHandler } from "../../worker/context";

const encodePass = definePass({
  job: "encode",
  phase: "Encoding",
  async start({ spec, addSpecialTokens }: { spec: TokenizerSpec; addSpecialTokens: boolean }) {
    const tokenizer = await createTokenizer(spec);
    const lineOf = (text: string): string => {
      const ids = tokenizer.encode(text);
      return `{"input_ids":${jsonList(addSpecialTokens ? applyFrame(tokenizer.frames.single, ids).ids : ids)}}\n`;
    };
    return {
      chunk: (rows) =>
        Array.from(rows.records(), ({ record }) => lineOf(record.kind === "text" ? record.text : "")).join(""),
    };
  },
});

export const run: JobHandler<typeof encodeJob> = async (options, context) => {
  const source = await openSource(options, context, { detect: findTextColumn });
  const spec = await loadTokenizer(options.tokenizer, context);
  noteIfBuiltIn(spec, context);
  const rows = runPass(encodePass, { sources: [source], setup: { ...options, spec } }, options, context);
  for await (const { result } of rows) await context.emit(result);
  rows.warn(context);
  return { tokenizer: spec.info, num_instances: rows.numUsed, num_skipped: rows.numSkipped, problems: rows.problems };
};
