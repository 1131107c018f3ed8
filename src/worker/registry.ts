// Every job's code, loaded on first use so that a process parses only its own.
import type { Job } from "../contracts/job";
import type { JobHandler } from "./context";
import type { ShardedJob } from "./sharded";

interface JobModule {
  run: JobHandler<Job>;
  sharded?: ShardedJob<Job, unknown, unknown, unknown, unknown>;
}

type Registry = Record<string, () => Promise<{ run: JobHandler<never> }>>;

/** Commands, recipes, tasks and library functions, in the order of the help. `npm run generate` follows this list. */
export const PUBLIC_JOBS: Registry = {
  stats: () => import("../features/stats/stats.job"),
  encode: () => import("../features/encode/encode.job"),
  render: () => import("../features/render/render.job"),
  check: () => import("../features/check/check.job"),
  clean: () => import("../features/check/clean.job"),
  verify: () => import("../features/verify/verify.job"),
  convert: () => import("../features/convert/convert.job"),
  "train-tokenizer": () => import("../features/train-tokenizer/train-tokenizer.job"),
  prepare: () => import("../features/train-tokenizer/prepare.job"),
  tokenize: () => import("../features/tokenize/tokenize.job"),
  mix: () => import("../features/mix/mix.job"),
  plan: () => import("../features/plan/plan.job"),
  compare: () => import("../features/compare/compare.job"),
  pairs: () => import("../features/pairs/pairs.job"),
  collate: () => import("../features/collate/collate.job"),
  bundle: () => import("../features/bundle/bundle.job"),
  inspect: () => import("../features/bundle/inspect.job"),
  "check-model": () => import("../features/check-model/check-model.job"),
};

const EDITOR_JOBS: Registry = {
  describe: () => import("../features/browse/describe.job"),
  columns: () => import("../features/browse/columns.job"),
  rows: () => import("../features/browse/rows.job"),
  "select-rows": () => import("../features/browse/select-rows.job"),
  "find-configs": () => import("../features/trainer-configs/find-configs.job"),
  "describe-config": () => import("../features/trainer-configs/describe-config.job"),
  preview: () => import("../features/preview/preview.job"),
  "count-lines": () => import("../features/preview/count-lines.job"),
  "pairs-preview": () => import("../features/pairs/pairs-preview.job"),
  "pairs-review": () => import("../features/pairs/pairs-review.job"),
  "bundle-choices": () => import("../features/bundle/bundle-choices.job"),
};

const JOBS = new Map(Object.entries({ ...PUBLIC_JOBS, ...EDITOR_JOBS }));

export function loadJob(name: string): Promise<JobModule> {
  const load = JOBS.get(name);
  if (!load) throw new Error(`There is no job "${name}".`);
  return load() as Promise<JobModule>;
}

export async function loadSharded(name: string): Promise<NonNullable<JobModule["sharded"]>> {
  const { sharded } = await loadJob(name);
  if (!sharded) throw new Error(`The job "${name}" cannot be done in parts.`);
  return sharded;
}
