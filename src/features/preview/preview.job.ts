import { dirname } from "node:path";
import { InputError } from "../../contracts/errors";
import type { LengthOptions } from "../../contracts/options";
import type { Preview, previewJob, TokenRange, TokenSequence } from "../../contracts/preview";
import { hasTrainer } from "../../contracts/trainer-names";
import { formatCount } from "../../contracts/wording";
import { createEncoder } from "../../core/encode/create";
import { keptRange, keptRanges, trainedRanges } from "../../core/encode/cut";
import type { Encoded, Encoder } from "../../core/encode/encoder";
import { type Example, examplesOf } from "../../core/records/record";
import { createTokenizer } from "../../core/tokenizer/load";
import { loadTokenizer } from "../../model/load-tokenizer";
import { type EncodedRow, sideName, warningsOf } from "../../pass/row";
import { isUndesirable } from "../../pass/row-lengths";
import { imageShower } from "../../pass/shown-image";
import type { JobHandler } from "../../worker/context";
import { lineEncoder, modelFor } from "./encode-line";
import { describeTokens } from "./sequence";

const MAX_NOTES = 4;

export const run: JobHandler<typeof previewJob> = async (options, context) => {
  const empty: Preview = { sequences: [], notes: [] };
  try {
    const model = hasTrainer(options) ? await modelFor(options, context) : undefined;
    const tokenizer = await createTokenizer(model?.tokenizer ?? (await loadTokenizer(options.tokenizer, context)));
    empty.trainer = model?.trainer?.info;
    empty.tokenizer = tokenizer.info.name;
    if (options.row !== undefined) {
      const encoder = await createEncoder(model ?? (await modelFor(options, context)));
      const row = (await lineEncoder(encoder, options, context))(options.row);
      return { ...empty, ...(row.problem ? row : previewRow(row, encoder, options, options.mediaDir)) };
    }
    const ids = tokenizer.encode(options.text ?? "");
    const kept = keptRange(ids.length, options);
    return {
      ...empty,
      sequences: [{ ...describeTokens(tokenizer, ids), maskSource: "none", trained: [], kept }],
    };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const { code, at } = error.problem;
    const templateAt =
      code.startsWith("template-") && at.line !== undefined ? { file: at.file, line: at.line } : undefined;
    return { ...empty, problem: error.problem, templateAt };
  }
};

function keptOf(ranges: TokenRange[]): Pick<TokenSequence, "kept" | "cutWithin"> {
  const gaps = ranges.slice(1).map(({ start }, index) => ({ start: ranges[index].end, end: start }));
  const cutWithin = gaps.filter(({ start, end }) => start < end);
  const kept = { start: ranges[0]?.start ?? 0, end: ranges.at(-1)?.end ?? 0 };
  return cutWithin.length > 0 ? { kept, cutWithin } : { kept };
}

function previewRow(row: EncodedRow, encoder: Encoder, options: LengthOptions, mediaDir?: string): Partial<Preview> {
  const show = imageShower([row.at.file ? dirname(row.at.file) : undefined, mediaDir]);
  const sequences = row.sides.map(
    ({ ids, mask, maskSource, images }, index): TokenSequence => ({
      ...describeTokens(encoder.tokenizer, ids),
      side: sideName(index, row),
      maskSource,
      images: images?.map((image) => ({ ...show(image.location, image), start: image.start, end: image.end })),
      trained: mask ? trainedRanges(mask) : [],
      ...keptOf(row.dropped ? [] : keptRanges(row.sides[index], options)),
    }),
  );
  const audits = examplesOf(row.record).flatMap((example, index) => auditNotes(encoder, example, row.sides[index]));
  // The audit's notes say more of what was lost.
  const warnings = warningsOf(row).filter(({ code }) => code !== "content-dropped");
  const notes = [...new Set([...warnings.map(({ message }) => message), ...audits])];
  const fault = warnings.find(({ severity }) => severity === "error");
  return { sequences, notes: notes.slice(0, MAX_NOTES), fault, isUndesirable: isUndesirable(row.record) };
}

function auditNotes(encoder: Encoder, example: Example, { lost: dropped = [] }: Encoded): string[] {
  if (example.kind !== "conversation") return [];
  const leaks = encoder.leaks(example);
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
