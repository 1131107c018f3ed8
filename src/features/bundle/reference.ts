// What a bundle is held against: training's tokenizer and template, and the user's own text.
import type { TrainingOptions } from "../../contracts/bundle";
import { InputError } from "../../contracts/errors";
import { contentsOf } from "../../core/records/content";
import { toRecord } from "../../core/records/read";
import { examplesOf } from "../../core/records/record";
import type { Folders } from "../../core/tokenizer/load";
import { assetsFolder } from "../../model/assets";
import type { JobContext } from "../../worker/context";
import type { Training } from "./training";
import { trainingOf } from "./training";

const MAX_TEXTS = 2000;
const MAX_CHARACTERS = 2_000_000;

export function foldersOf(context: JobContext): Folders {
  return { cacheFolder: context.environment.cacheFolder, assetsFolder };
}

export async function loadTraining(
  options: Pick<TrainingOptions, "tokenizer" | "template" | "templateName" | "variables">,
  context: JobContext,
): Promise<Training> {
  const [{ resolveModel }, { createEncoder }] = await Promise.all([
    import("../../model/model"),
    import("../../core/encode/create"),
  ]);
  const spec = await resolveModel({ ...options, trainOn: "all" }, context);
  for (const warning of spec.warnings) context.warn(warning);
  return trainingOf(await createEncoder(spec));
}

/** The first texts of `--data`: each document, message, prompt or completion is one. */
export async function sampleTexts(options: TrainingOptions, context: JobContext): Promise<string[] | undefined> {
  const { data } = options;
  if (data === undefined) return undefined;
  const [{ openInput, shapeOf }, { readChunk }] = await Promise.all([
    import("../../pass/input"),
    import("../../core/datasets/read-chunk"),
  ]);
  const dataset = await openInput({ ...options, data }, context);
  const shape = await shapeOf(dataset, { data, map: options.map });
  const texts: string[] = [];
  let [length, numSkipped] = [0, 0];
  const isFull = (): boolean => texts.length >= MAX_TEXTS || length >= MAX_CHARACTERS;
  for await (const chunk of dataset.chunks()) {
    const block = await readChunk(chunk);
    for (let index = 0; index < block.numRows && !isFull(); index++) {
      const row = block.row(index);
      const read = row.problem ? row : toRecord(row.value, shape);
      if (!("record" in read)) numSkipped++;
      for (const text of "record" in read ? examplesOf(read.record).flatMap(contentsOf).filter(Boolean) : []) {
        texts.push(text.slice(0, MAX_CHARACTERS));
        length += text.length;
      }
    }
    if (isFull()) break;
  }
  const at = { file: data };
  if (texts.length === 0) throw new InputError({ code: "no-usable-row", message: "No row holds any text.", at });
  if (numSkipped > 0) {
    const message = `${numSkipped} of the rows that were read cannot be used, and are skipped.`;
    context.warn({ code: "rows-skipped", severity: "warning", message, fix: "tokenloom check lists them.", at });
  }
  return texts;
}
