import type { countLinesJob, LineCount } from "../../contracts/preview";
import { countTrained } from "../../core/encode/cut";
import { warmModel, warmTokenizer } from "../../model/warm-model";
import type { JobHandler } from "../../worker/context";
import { encodeLine } from "./encode-line";

/** The start and the end of a long text, since the answer is at the end. */
function shortened(text: string, maxLength: number): string {
  return text.length <= maxLength
    ? text
    : `${text.slice(0, maxLength / 2)}\n⋮\n${text.slice(-maxLength / 2)}`.toWellFormed();
}

export const run: JobHandler<typeof countLinesJob> = async (options, context) => {
  const loaded = await warmTokenizer(options.tokenizer, context);
  const { name: tokenizer } = loaded.spec.info;
  if (options.plain)
    return { tokenizer, counts: options.lines.map((line) => ({ length: loaded.tokenizer.count(line) })) };
  const { encoder } = await warmModel(loaded, options);
  const counts = options.lines.map((text): LineCount => {
    const line = encodeLine(text, encoder, options);
    if ("problem" in line) return { problem: line.problem };
    const lengths = line.sides.map(({ encoded }) => encoded.ids.length);
    const [{ encoded }] = line.sides;
    return {
      length: Math.max(...lengths),
      numTrained: countTrained(encoded),
      chosenAndRejected: lengths.length > 1 ? lengths : undefined,
      text: options.maxTextLength === undefined ? undefined : shortened(encoded.text, options.maxTextLength),
    };
  });
  return { tokenizer, counts };
};
