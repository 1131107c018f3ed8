// A row that the editor holds as text, read as the jobs would read it in its file.
import { InputError, unlessBadInput } from "../../contracts/errors";
import type { EncodeOptions, Encoder } from "../../core/encode/encoder";
import type { EncoderSpec } from "../../core/encode/spec";
import { detectShape, type Shape } from "../../core/records/shape";
import { stampOf } from "../../io/file-stamps";
import { JsonSyntaxError, parseJson } from "../../json/parse";
import type { TrainingOptions } from "../../model/trainer/config";
import { openInput } from "../../pass/input";
import { type EncodedRow, encodeRow, readRow, type UnusableRow } from "../../pass/row";
import { shapeOf, trainerShape } from "../../pass/source";
import { loadTrainingModel } from "../../pass/training";
import type { JobContext } from "../../worker/context";

type LineOptions = EncodeOptions & { map?: Record<string, string>; rowsOf?: string; rowFile?: string };

let lastFile: { key: string; shape?: Shape } | undefined;

/** A file that is empty or of no known shape has none, and then each row is read on its own. */
async function shapeOfFile(data: string, map: LineOptions["map"], context: JobContext): Promise<Shape | undefined> {
  const key = JSON.stringify([data, stampOf(data), map]);
  if (lastFile?.key === key) return lastFile.shape;
  const shape = await openInput({ data }, { ...context, reads: () => {} })
    .then(async (dataset) => ((await dataset.sample([])).length > 0 ? shapeOf(dataset, { data, map }) : undefined))
    .catch(unlessBadInput);
  lastFile = { key, shape };
  return shape;
}

function unlessUnknown(detect: () => Shape): Shape | undefined {
  try {
    return detect();
  } catch (error) {
    return unlessBadInput(error);
  }
}

/** The model that the rows are shown with. */
export function modelFor(options: TrainingOptions & { rowsOf?: string }, context: JobContext): Promise<EncoderSpec> {
  return loadTrainingModel({ ...options, data: options.data ?? options.rowsOf }, context);
}

/** The function throws what is no fault of the row. */
export async function lineEncoder(
  encoder: Encoder,
  options: LineOptions,
  context: JobContext,
): Promise<(line: string) => EncodedRow | UnusableRow> {
  const shape = options.rowsOf === undefined ? undefined : await shapeOfFile(options.rowsOf, options.map, context);
  const at = { file: options.rowFile ?? options.rowsOf ?? "", row: 1 };
  const read = (line: string): ReturnType<typeof readRow> => {
    try {
      const value = parseJson(line);
      if (!encoder.trainer) return readRow({ at, value }, shape ?? detectShape([value], options.map));
      const own = shape ?? unlessUnknown(() => detectShape([value], options.map));
      return readRow({ at, value }, trainerShape(own, [value]));
    } catch (error) {
      if (error instanceof InputError) return { problem: error.problem };
      if (!(error instanceof JsonSyntaxError)) throw error;
      return {
        problem: {
          code: "invalid-json",
          severity: "error",
          message: `The line is not valid JSON: ${error.message}.`,
          at: { file: "", row: 1 },
        },
      };
    }
  };
  return (line) => {
    const row = read(line);
    const encoded = row.problem ? row : encodeRow(row, encoder, options);
    if (!encoded.problem && encoded.dropped && encoded.sides.length === 0)
      return { problem: { ...encoded.dropped, at: { file: "" } } };
    if (!encoded.problem) return encoded;
    return { ...encoded, problem: { ...encoded.problem, at: { file: "", path: encoded.problem.at.path } } };
  };
}
