import { writeFile } from "node:fs/promises";
import type { CheckModelOptions, checkModelJob } from "../../contracts/check-model";
import { InputError, refuseOption, setOption, withoutSecrets } from "../../contracts/errors";
import { createEncoder } from "../../core/encode/create";
import type { PromptServer } from "../../remote/prompt-server";
import { Findings } from "../../serving/findings";
import type { JobContext, JobHandler } from "../../worker/context";
import { checkBundle, isBundle } from "./bundle";
import { type Examined, examine } from "./examine";
import { type Exported, openExported } from "./exported";
import { loadReference, type Reference } from "./reference";
import { Training } from "./training";
import { modelfileText } from "./write-modelfile";

/** Enough to change the day, the month and the year. */
const LATER_IN_MS = 400 * 86_400_000;

export const run: JobHandler<typeof checkModelJob> = async (options, context) => {
  const model = withoutSecrets(options.model);
  if (options.serverModel !== undefined && options.server === undefined)
    refuseOption("A model's name on a server needs the server's address.", undefined, setOption("server"));
  const findings = new Findings({ file: model });
  const examined = await ((await isBundle(options.model)) ? ofBundle : ofModel)(options, findings, context);
  const problems = findings.list();
  const counts: Record<string, number> = {};
  for (const { code } of problems) counts[code] = (counts[code] ?? 0) + 1;
  const [num_errors, num_warnings] = ["error", "warning"].map(
    (wanted) => problems.filter(({ severity }) => severity === wanted).length,
  );
  const trainedAs = options.trainedAs ?? options.trainerConfig ?? options.trainer ?? options.template;
  return {
    model,
    trained_as: trainedAs && withoutSecrets(trainedAs),
    ...examined,
    num_errors,
    num_warnings,
    counts,
    problems,
  };
};

async function ofBundle(options: CheckModelOptions, findings: Findings, context: JobContext): Promise<Examined> {
  if (options.server !== undefined || options.writeModelfile !== undefined) {
    const message = "A bundle runs on a device, so it has neither a server nor a Modelfile.";
    throw new InputError({ code: "bad-option", message, at: { file: options.model } });
  }
  context.reads([options.model]);
  const reference = await loadReference(options, undefined, findings, context);
  return checkBundle(options.model, reference?.training.encoder, reference?.rows ?? [], context.environment, findings);
}

async function ofModel(options: CheckModelOptions, findings: Findings, context: JobContext): Promise<Examined> {
  const { writeModelfile, server: url } = options;
  const exported = await openExported(options.model, context);
  const reference = await loadReference(options, exported.adapter?.own ?? exported.files, findings, context);
  const [staged] = writeModelfile === undefined ? [] : await context.declareOutputs([writeModelfile], options);
  if (reference?.isOwn && reference.rows.length > 0 && url === undefined && !staged && !exported.modelfile) {
    const message = "The rows have nothing to be compared with but the model itself.";
    findings.warn("rows-not-compared", message, "Say what the model was trained with.", setOption("trainedAs"));
  }
  const server = url === undefined ? undefined : await connectTo(url, options, context);
  const examined = await examine(exported, reference, server, findings, context);
  if (writeModelfile !== undefined)
    await writeFile(staged, await modelfileFor(writeModelfile, exported, reference, examined, findings));
  const { runtime = "", version, model } = server ?? {};
  return {
    ...examined,
    server: url === undefined ? undefined : { url: withoutSecrets(url), runtime, version, model },
    modelfile: writeModelfile,
  };
}

async function connectTo(
  url: string,
  { serverModel, timeout }: CheckModelOptions,
  context: JobContext,
): Promise<PromptServer> {
  const { connect } = await import("../../remote/prompt-server");
  return connect({ url, model: serverModel, apiKey: context.environment.apiKey, timeoutInMs: timeout * 1000 }, context);
}

async function modelfileFor(
  path: string,
  exported: Exported,
  reference: Reference | undefined,
  { turn_end }: Examined,
  findings: Findings,
): Promise<string> {
  if (!reference) {
    const message = "A Modelfile needs the model's file or what it was trained with, and neither was given.";
    throw new InputError({
      code: "modelfile-not-written",
      message,
      fix: "Name the GGUF file in FROM.",
      at: { file: path },
    });
  }
  const { training, spec, isOwn, rows } = reference;
  const later = await createEncoder({ ...spec, nowInMs: spec.nowInMs + LATER_IN_MS });
  const laterTraining = new Training(later, isOwn ? (exported.adapter?.own ?? exported.files) : undefined);
  return modelfileText(
    path,
    { exported, training, laterTraining, cases: [...training.probes(), ...rows], stop: turn_end?.token },
    findings,
  );
}
