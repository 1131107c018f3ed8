// The library: each job as a function, with the options of its command in camel case. Every export is a promise to keep.
export type { CollatorOptions, PairBatch, PromptPairs } from "./contracts/collator";
export { CancelledError, InputError } from "./contracts/errors";
export type { Progress } from "./contracts/job";
export type { Action, Problem } from "./contracts/problem";
export type { RenderedLine } from "./contracts/render";
export type { StatsReport } from "./contracts/stats";
export { createCollator } from "./library/collator";
export * from "./library/functions.generated";
export type { CallOptions } from "./library/jobs";
