import type { countLinesJob, LineCount } from "../../contracts/preview";
import { hasTrainer } from "../../contracts/trainer-names";
import { createEncoder } from "../../core/encode/create";
import { createTokenizer } from "../../core/tokenizer/load";
import { loadTokenizer } from "../../model/load-tokenizer";
import { warningsOf } from "../../pass/row";
import { isUndesirable, sideLengths } from "../../pass/row-lengths";
import type { JobHandler } from "../../worker/context";
import { lineEncoder, modelFor } from "./encode-line";

/** The start and the end of a long text, since the answer is at the end. */
function shortened(text: string, maxLength: number): string {
  return text.length <= maxLength
    ? text
    : `${text.slice(0, maxLength / 2)}\n⋮\n${text.slice(-maxLength / 2)}`.toWellFormed();
}

export const run: JobHandler<typeof countLinesJob> = async (options, context) => {
  const model = hasTrainer(options) ? await modelFor(options, context) : undefined;
  const loaded = await createTokenizer(model?.tokenizer ?? (await loadTokenizer(options.tokenizer, context)));
  const { name: tokenizer } = loaded.info;
  if (options.plain)
    return { tokenizer, counts: options.lines.map((line) => ({ sides: [{ length: loaded.count(line) }] })) };
  const encodeLine = await lineEncoder(
    await createEncoder(model ?? (await modelFor(options, context))),
    options,
    context,
  );
  const counts = options.lines.map(encodeLine).map((row): LineCount => {
    if (row.problem) return { problem: row.problem };
    // A count that lacks an image would mislead.
    const fault =
      row.sides.some(({ mediaFaults }) => mediaFaults) &&
      warningsOf(row).find(({ code }) => code === "image-unreadable");
    if (fault) return { problem: { ...fault, at: { file: "", path: fault.at.path } } };
    return {
      sides: sideLengths(row.sides),
      fault: warningsOf(row).find(({ severity }) => severity === "error"),
      isUndesirable: isUndesirable(row.record),
      text: options.maxTextLength === undefined ? undefined : shortened(row.sides[0].text, options.maxTextLength),
    };
  });
  return { tokenizer, counts };
};
