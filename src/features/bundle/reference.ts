// What a bundle is compared with: training's tokenizer and template, and the user's own text.

import type { TrainingOptions } from "../../contracts/bundle";
import { InputError } from "../../contracts/errors";
import type { ChunkRows } from "../../pass/chunk-rows";
import { type Training, trainingOf } from "../../serving/bundle/training";
import type { JobContext } from "../../worker/context";

const MAX_TEXTS = 2000;
const MAX_CHARACTERS = 2_000_000;

export async function loadTraining(
  options: Pick<TrainingOptions, "tokenizer" | "template" | "templateName" | "variables">,
  context: JobContext,
): Promise<Training> {
  const [{ loadModel }, { createEncoder }] = await Promise.all([
    import("../../model/load"),
    import("../../core/encode/create"),
  ]);
  return trainingOf(await createEncoder(await loadModel({ ...options, trainOn: "all" }, context)));
}

/** The first texts of `--data`: each document, message, prompt or completion is one. */
export async function sampleTexts(options: TrainingOptions, context: JobContext): Promise<string[] | undefined> {
  const { data } = options;
  if (data === undefined) return undefined;
  const [{ openSource }, { runPassHere }] = await Promise.all([import("../../pass/source"), import("../../pass/pass")]);
  const read = { ...options, data, maxProblems: 1, workers: 1 };
  const textsIn = (chunk: ChunkRows): string[] => [...chunk.texts()].flat().filter(Boolean);
  const rows = runPassHere(textsIn, { source: await openSource(read, context) }, read, context);
  const texts: string[] = [];
  let length = 0;
  const isFull = (): boolean => texts.length >= MAX_TEXTS || length >= MAX_CHARACTERS;
  for await (const { result } of rows) {
    for (const text of result) {
      if (isFull()) break;
      texts.push(text.slice(0, MAX_CHARACTERS));
      length += text.length;
    }
    if (isFull()) break;
  }
  if (texts.length === 0)
    throw new InputError({ code: "no-usable-row", message: "No row holds any text.", at: { file: data } });
  rows.warn(context);
  return texts;
}
