import type { compareJob } from "../../contracts/prepare";
import { createTokenizer, type TokenizerSpec } from "../../core/tokenizer/load";
import { loadTokenizer } from "../../model/load-tokenizer";
import { definePass, runPass } from "../../pass/pass";
import { openSource } from "../../pass/source";
import { findTexts } from "../../pass/texts";
import type { JobHandler } from "../../worker/context";
import { scriptRuns } from "./scripts";
import { figuresOf, type Usage, UsageCounter } from "./usage";

const comparePass = definePass({
  job: "compare",
  phase: "Comparing",
  async start(tokenizers: TokenizerSpec[]) {
    const counters = await Promise.all(tokenizers.map(async (spec) => new UsageCounter(await createTokenizer(spec))));
    return {
      chunk(rows): void {
        const texts = [...rows.texts()].flat().map((text) => ({ text, runs: scriptRuns(text) }));
        // One tokenizer at a time, so that its tables stay in the processor's cache.
        for (const counter of counters) for (const { text, runs } of texts) counter.add(text, runs);
      },
      finish: (): Usage[] => counters.map(({ sums, seen }) => ({ sums, seen })),
    };
  },
});

export const run: JobHandler<typeof compareJob> = async (options, context) => {
  const sources = [await openSource(options, context, { detect: findTexts })];
  const withBuiltIn = options.builtIn || options.tokenizers.length === 1;
  const tokenizers: TokenizerSpec[] = [];
  for (const name of [...options.tokenizers, ...(withBuiltIn ? [undefined] : [])])
    tokenizers.push(await loadTokenizer(name, context));
  const threads: Usage[][] = [];
  const rows = runPass(
    comparePass,
    { sources, setup: tokenizers, onFinal: (usages) => threads.push(usages) },
    options,
    context,
  );
  for await (const _ of rows);
  const usagesOf = (index: number): Usage[] => threads.map((usages) => usages[index]);
  return { tokenizers: tokenizers.map(({ info }, index) => figuresOf(info, usagesOf(index))), ...rows.report };
};
