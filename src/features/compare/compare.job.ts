import type { compareJob } from "../../contracts/prepare";
import type { TokenizerSpec } from "../../core/tokenizer/load";
import { resolveTokenizer } from "../../model/tokenizer-source";
import { openInput, sampleOf } from "../../pass/input";
import { RowsRead } from "../../pass/rows-read";
import { columnsRead, findTexts } from "../../pass/texts";
import type { JobHandler } from "../../worker/context";
import { mapChunks } from "../../worker/pool";
import type { ComparedChunk, CompareSetup } from "./compare.task";
import { figuresOf, type Usage } from "./judge";

export const run: JobHandler<typeof compareJob> = async (options, context) => {
  const dataset = await openInput(options, context);
  const source = findTexts(await sampleOf(dataset), options);
  const withBuiltIn = options.builtIn || options.tokenizers.length === 1;
  const tokenizers: TokenizerSpec[] = [];
  for (const name of [...options.tokenizers, ...(withBuiltIn ? [undefined] : [])]) {
    tokenizers.push(await resolveTokenizer(name, context));
  }
  for (const warning of tokenizers.flatMap(({ warnings }) => warnings)) context.warn(warning);

  const setup = { source, tokenizers, maxProblems: options.maxProblems };
  const { workers } = options;
  const work = { task: "compare", setup, dataset, phase: "Comparing", workers, columns: columnsRead(source) };
  const rows = new RowsRead(options);
  const threads: Usage[][] = [];
  const chunks = mapChunks<CompareSetup, ComparedChunk, Usage[]>(work, context, (usages) => threads.push(usages));
  for await (const { result, origin, numRows } of chunks) {
    rows.count(result, origin, result.numUsed, numRows - result.numUsed);
  }
  rows.requireUsable(rows.numUsed);
  const usagesOf = (index: number): Usage[] => threads.map((usages) => usages[index]);
  return { tokenizers: tokenizers.map(({ info }, index) => figuresOf(info, usagesOf(index))), ...rows.report };
};
