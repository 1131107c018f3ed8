import { join } from "node:path";
import type { trainTokenizerJob } from "../../contracts/prepare";
import type { ProblemTally } from "../../contracts/problem-log";
import { describeInputs, type InputFiles, MANIFEST_NAME, writeManifest } from "../../pass/manifest";
import type { PassSetup } from "../../pass/pass";
import type { Counted } from "../../pass/pass-run";
import { openSource } from "../../pass/source";
import { findTexts } from "../../pass/texts";
import { runWhole, type ShardedJob } from "../../worker/sharded";
import type { CountedWords, CountSetup } from "./count-words";
import { planTraining } from "./plan";
import { LOADED_WITH_TOKENIZER, trainedFileNames, writeFolder } from "./tokenizer-files";
import { countingWork, learn, optionsUsed } from "./training";

type ChunkOfVersion1 = { numUsed: number; numHeldOut: number; tally: ProblemTally; fingerprint: string };

export const sharded: ShardedJob<
  typeof trainTokenizerJob,
  InputFiles,
  PassSetup<CountSetup>,
  Counted<number>,
  CountedWords
> = {
  partVersion: 2,
  upgrade({ numUsed, numHeldOut, tally, fingerprint }: ChunkOfVersion1, numRows) {
    return {
      value: numHeldOut,
      rows: { ...tally, fingerprint, numUsed, numSkipped: numRows - numUsed, numDropped: 0 },
      source: 0,
    };
  },

  async plan(options, context) {
    const training = planTraining(options);
    const source = await openSource(options, context, { detect: findTexts });
    const work = countingWork(source, training, options, context);
    return { plan: await describeInputs(options, source.dataset, { hashFiles: true }), work, fingerprint: "" };
  },

  async reduce(inputs, read, options, context) {
    const training = planTraining(options);
    const files = [...trainedFileNames(training), MANIFEST_NAME];
    const contents = { job: "train-tokenizer", files, loadedWith: LOADED_WITH_TOKENIZER };
    const [folder] = await context.declareOutputs([{ path: options.out, folder: contents }], options);
    const { rows, ...tokenizer } = await learn(training, read, options, context);
    const sha256 = await writeFolder(folder, tokenizer);
    await writeManifest(join(folder, MANIFEST_NAME), {
      job: "train-tokenizer",
      inputs: { ...inputs, ...rows.rowsRead },
      options: { field: options.field, map: options.map, ...optionsUsed(training) },
      facts: { tokenizer: tokenizer.summary },
      sha256,
    });
    return { path: options.out, ...tokenizer.summary, ...rows.report };
  },
};

export const run = runWhole(sharded);
