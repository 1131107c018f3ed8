// Loads what training used, and the first of its rows.
import type { CheckModelOptions } from "../../contracts/check-model";
import { InputError, refuseOption, setOption } from "../../contracts/errors";
import { isYaml } from "../../contracts/file-names";
import { rebase } from "../../contracts/problem-log";
import { hasTrainer } from "../../contracts/trainer-names";
import { formatCount } from "../../contracts/wording";
import { createEncoder } from "../../core/encode/create";
import type { EncoderSpec } from "../../core/encode/spec";
import type { ChunkRows } from "../../pass/chunk-rows";
import { runPassHere } from "../../pass/pass";
import { loadTrainingModel, openTraining, type TrainingSource } from "../../pass/training";
import type { Findings } from "../../serving/findings";
import type { JobContext } from "../../worker/context";
import type { ModelFiles } from "./exported";
import { type Case, type Skipped, Training } from "./training";

/** What the model is compared with. */
export interface Reference {
  training: Training;
  spec: EncoderSpec;
  /** Nobody said what training used, so the model's own files are taken as training's. */
  isOwn: boolean;
  rows: Case[];
}

/** Where the user names nothing of training, `own` is used. Gives nothing if there is no such model either. */
export async function loadReference(
  options: CheckModelOptions,
  own: ModelFiles | undefined,
  findings: Findings,
  context: JobContext,
): Promise<Reference | undefined> {
  const { trainedAs, data, template, templateName, variables } = options;
  const isConfig = isYaml(trainedAs ?? "");
  const trainerConfig = isConfig ? trainedAs : options.trainerConfig;
  const tokenizer = isConfig ? undefined : (trainedAs ?? (trainerConfig ? undefined : own?.path));
  const given = {
    ...options,
    trainerConfig,
    tokenizer,
    trainOn: "assistant" as const,
    convertsPieces: true,
    workers: 1,
  };
  const isOwn =
    !hasTrainer(given) && [trainedAs, template, templateName, variables].every((value) => value === undefined);
  if (tokenizer === undefined && trainerConfig === undefined) {
    if (isOwn && data === undefined && options.server === undefined) return undefined;
    const message = "There is no tokenizer of training to compare this model with.";
    refuseOption(message, "Say what the model was trained with.", setOption("trainedAs"));
  }
  // The exported model's own warnings are findings already.
  const loading = tokenizer === own?.path ? { ...context, warn() {} } : context;
  const opened =
    data === undefined && trainerConfig === undefined
      ? undefined
      : await openTraining(given, loading, { taken: "read" }).catch((error) => {
          if (data !== undefined || !(error instanceof InputError)) throw error;
          return error;
        });
  const spec = opened && "model" in opened ? opened.model : await loadTrainingModel(given, loading);
  if (opened instanceof InputError) {
    const message = `The config's datasets cannot be read, so only the probes are compared. ${opened.message}`;
    findings.at(opened.problem.at).warn("rows-not-compared", message, "Give some of the rows.", setOption("data"));
  }
  const training = new Training(await createEncoder(spec), isOwn ? own : undefined);
  const sources = opened && "sources" in opened ? opened.sources : [];
  const rows: Case[] = [];
  for (const source of sources) {
    rows.push(...(await casesIn(source, Math.ceil(options.maxRows / sources.length), training, findings, context)));
  }
  return { training, spec, isOwn, rows };
}

async function casesIn(
  source: TrainingSource,
  end: number,
  training: Training,
  findings: Findings,
  context: JobContext,
): Promise<Case[]> {
  const read = (chunk: ChunkRows): (Case | Skipped)[] =>
    [...chunk.records()].map((row) => training.caseOf(row, chunk.reading));
  const run = runPassHere(read, { source, end }, { data: source.where.data, maxProblems: 1, workers: 1 }, context);
  const [cases, skipped]: [Case[], Skipped[]] = [[], []];
  for await (const { result, origin } of run) {
    for (const row of result) {
      if ("reason" in row) skipped.push({ ...row, at: rebase(row.at, origin) });
      else cases.push({ ...row, at: row.at && rebase(row.at, origin) });
    }
  }
  run.warn(context);
  if (skipped.length > 0) {
    const message = `${skipped.length} of ${formatCount(cases.length + skipped.length, "row")} cannot be compared, and this is the first. ${skipped[0].reason}`;
    findings.at(skipped[0].at).warn("rows-not-compared", message);
  }
  return cases;
}
