import { join } from "node:path";
import type { trainTokenizerJob } from "../../contracts/prepare";
import { openInput, sampleOf } from "../../pass/input";
import { describeInputs, type InputFiles, MANIFEST_NAME, writeManifest } from "../../pass/manifest";
import { RowsRead } from "../../pass/rows-read";
import { findTexts } from "../../pass/texts";
import { runWhole, type SplitJob } from "../../worker/split";
import type { CountedChunk, CountedWords, CountSetup } from "./count-words.task";
import { planTraining } from "./plan";
import { writeFolder } from "./tokenizer-files";
import { countingWork, learn, optionsUsed } from "./training";

export const split: SplitJob<typeof trainTokenizerJob, InputFiles, CountSetup, CountedChunk, CountedWords> = {
  partVersion: 1,

  async plan(options, context) {
    const training = planTraining(options);
    const dataset = await openInput(options, context);
    const work = countingWork(dataset, findTexts(await sampleOf(dataset), options), training, options);
    return { plan: await describeInputs(options, dataset, { hashFiles: true }), work, fingerprint: "" };
  },

  async reduce(inputs, read, options, context) {
    const folder = await context.stage(options.out, options);
    const training = planTraining(options);
    const rows = new RowsRead(options);
    const tokenizer = await learn(training, read, { rows, wantsCurve: options.curve }, context);
    const sha256 = await writeFolder(folder, tokenizer);
    await writeManifest(join(folder, MANIFEST_NAME), {
      job: "train-tokenizer",
      inputs: rows.inputs(inputs),
      options: { field: options.field, map: options.map, ...optionsUsed(training) },
      facts: { tokenizer: tokenizer.summary },
      sha256,
    });
    return { path: options.out, ...tokenizer.summary, ...rows.report };
  },
};

export const run = runWhole(split);
