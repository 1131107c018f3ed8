// The library: each job as a function, with the options of its command in camel case. Every export is a promise to keep.
import { bundleJob, inspectJob } from "./contracts/bundle";
import { checkJob, cleanJob } from "./contracts/check";
import type { PairBatch } from "./contracts/collator";
import { convertJob } from "./contracts/datasets";
import { encodeJob } from "./contracts/encode";
import { collateJob, pairsJob } from "./contracts/pairs";
import { compareJob, prepareJob, tokenizeJob, trainTokenizerJob } from "./contracts/prepare";
import { type RenderedLine, renderJob } from "./contracts/render";
import { statsJob } from "./contracts/stats";
import { jobFunction, lineFunction } from "./library/jobs";

export type { CollatorOptions, PromptPairs } from "./contracts/collator";
export { CancelledError, InputError } from "./contracts/errors";
export type { Progress } from "./contracts/job";
export type { Problem } from "./contracts/problem";
export type { StatsReport } from "./contracts/stats";
export { createCollator } from "./library/collator";
export type { CallOptions } from "./library/jobs";
export type { PairBatch, RenderedLine };

export const stats = jobFunction(statsJob);
export const check = jobFunction(checkJob);
export const clean = jobFunction(cleanJob);
export const convert = jobFunction(convertJob);
export const trainTokenizer = jobFunction(trainTokenizerJob);
export const prepare = jobFunction(prepareJob);
export const tokenize = jobFunction(tokenizeJob);
export const compare = jobFunction(compareJob);
export const pairs = jobFunction(pairsJob);
export const bundle = jobFunction(bundleJob);
export const inspect = jobFunction(inspectJob);

export const encode = lineFunction<typeof encodeJob, { input_ids: number[] }>(encodeJob);
export const render = lineFunction<typeof renderJob, RenderedLine>(renderJob);
export const collate = lineFunction<typeof collateJob, PairBatch>(collateJob);
