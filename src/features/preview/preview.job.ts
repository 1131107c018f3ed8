import { InputError } from "../../contracts/errors";
import type { JobOptions } from "../../contracts/job";
import type { Preview, previewJob, TokenSequence } from "../../contracts/preview";
import { formatCount } from "../../contracts/wording";
import { keptRange, trainedRanges } from "../../core/encode/cut";
import type { Encoded, Encoder } from "../../core/encode/encoder";
import type { Example } from "../../core/records/record";
import { warmModel, warmTokenizer } from "../../model/warm-model";
import type { JobHandler } from "../../worker/context";
import { encodeLine } from "./encode-line";
import { describeTokens } from "./sequence";

const MAX_NOTES = 4;

export const run: JobHandler<typeof previewJob> = async (options, context) => {
  const empty: Preview = { sequences: [], notes: [] };
  try {
    const loaded = await warmTokenizer(options.tokenizer, context);
    empty.tokenizer = loaded.spec.info.name;
    if (options.row !== undefined)
      return { ...empty, ...previewRow(options.row, (await warmModel(loaded, options)).encoder, options) };
    const ids = loaded.tokenizer.encode(options.text ?? "");
    const kept = keptRange(ids.length, options);
    return {
      ...empty,
      sequences: [{ ...describeTokens(loaded.tokenizer, ids), maskSource: "none", trained: [], kept }],
    };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const { code, at } = error.problem;
    const templateAt =
      code.startsWith("template-") && at.line !== undefined ? { file: at.file, line: at.line } : undefined;
    return { ...empty, problem: error.problem, templateAt };
  }
};

function previewRow(row: string, encoder: Encoder, options: JobOptions<typeof previewJob>): Partial<Preview> {
  const line = encodeLine(row, encoder, options);
  if ("problem" in line) return line;
  const sequences = line.sides.map(
    ({ encoded: { ids, mask, maskSource } }, index): TokenSequence => ({
      ...describeTokens(encoder.tokenizer, ids),
      side: line.sides.length === 1 ? undefined : index === 0 ? "chosen" : "rejected",
      maskSource,
      trained: mask ? trainedRanges(mask) : [],
      kept: keptRange(ids.length, options),
    }),
  );

  const notes = [
    ...new Set([...line.mends, ...line.sides.flatMap(({ example, encoded }) => auditNotes(encoder, example, encoded))]),
  ];
  return { sequences, notes: notes.slice(0, MAX_NOTES) };
}

function auditNotes(encoder: Encoder, example: Example, { text }: Encoded): string[] {
  if (example.kind !== "conversation") return [];
  const { dropped, leaks } = encoder.audit(example, text);
  const numLost = dropped.reduce((sum, part) => sum + encoder.tokenizer.count(part.text), 0);
  const places =
    dropped
      .slice(0, 2)
      .map(({ path }) => path)
      .join(", ") + (dropped.length > 2 ? ` and ${dropped.length - 2} more` : "");
  return [
    ...(dropped.length > 0 ? [`The template leaves out ${formatCount(numLost, "token")} of ${places}.`] : []),
    ...leaks.map(({ path, olderOnly }) =>
      olderOnly
        ? `${path} is null, which transformers 5.17 and older print as "None".`
        : `The template prints ${path} in Python's spelling.`,
    ),
  ];
}
