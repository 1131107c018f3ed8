import { join } from "node:path";
import type { inspectJob } from "../../contracts/bundle";
import { refuseOption, setOption } from "../../contracts/errors";
import type { Container } from "../../serving/bundle/container";
import { inspectBundle } from "../../serving/bundle/inspect";
import { openBundle } from "../../serving/bundle/open";
import { Region } from "../../serving/bundle/region";
import type { Findings } from "../../serving/findings";
import type { JobHandler } from "../../worker/context";
import { Copier } from "./copy";
import { alreadyExtracted, extract, fileNames } from "./extract";
import { loadTraining, sampleTexts } from "./reference";

/** Larger entries are read only on request, so that a bundle of gigabytes opens at once. */
const ALWAYS_VERIFIED_SIZE = 2 ** 26;

export const run: JobHandler<typeof inspectJob> = (options, context) =>
  Region.withFiles(async (open) => {
    if (!options.tokenizer && (options.template || options.data)) {
      const message = `${options.template ? "A template" : "Data"} can be compared only with the tokenizer of training.`;
      refuseOption(message, undefined, setOption("tokenizer"));
    }
    context.reads([options.bundle]);
    const file = open(options.bundle);
    const training = options.tokenizer ? await loadTraining(options, context) : undefined;
    const reference = {
      training,
      tokenizer: training?.tokenizer,
      prompt: options.prompt,
      texts: await sampleTexts(options, context),
    };
    const verify = async ({ entries }: Container, findings: Findings): Promise<void> => {
      const summed = entries.filter(
        ({ crc, data }) => crc !== undefined && (options.verify || data.size <= ALWAYS_VERIFIED_SIZE),
      );
      const copier = new Copier(context, "Verifying", summed);
      for (const entry of summed) await findings.attempt(() => copier.verify(entry));
    };
    const report = await inspectBundle(file, reference, context.environment, verify);
    const folder = options.extract;
    if (folder === undefined) return report;
    const { entries } = openBundle(file);
    const contents = { job: "inspect", files: fileNames(entries), identical: await alreadyExtracted(entries, folder) };
    const [staged] = await context.declareOutputs([{ path: folder, folder: contents }], options);
    const names = await extract(entries, staged, context);
    return { ...report, extracted: names.map((name) => join(folder, name)) };
  });
