import { InputError } from "../../contracts/errors";
import type { Problem } from "../../contracts/problem";
import type { ConfigDescription, describeConfigJob } from "../../contracts/trainer-configs";
import { readTrainerConfig } from "../../model/trainer/config";
import { trainerModel } from "../../pass/trainer-sources";
import type { JobHandler } from "../../worker/context";

export const run: JobHandler<typeof describeConfigJob> = async (options, context) => {
  const found: ConfigDescription = { datasets: [], problems: [] };
  const problems = new Map<string, Problem>();
  const warn = (problem: Problem): void => void problems.set(JSON.stringify(problem), problem);
  const watch = (path: string): string => {
    context.reads([path]);
    return path;
  };
  try {
    const read = await readTrainerConfig(options, { environment: context.environment, watch, warn });
    const { config, profile } = read;
    found.trainer = read.name;
    const model = config.string(profile.keys.model);
    found.model = model && (read.locate(model) ?? model);
    found.maxLength = config.count(profile.keys.maxLength);
    found.datasets = (await profile.datasets(read)).map(({ settings: _, map: __, ...dataset }) => dataset);
    for (const { problem } of found.datasets) if (problem) warn(problem);
    if (options.loadModel) {
      found.info = (await trainerModel(options, { ...context, warn })).trainer.info;
      found.maxLength = found.info.max_length ?? undefined;
    }
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    warn(error.problem);
  }
  return { ...found, problems: [...problems.values()] };
};
