// Counts a row as it will stand in the mix, which is not always as it stands in its source.
import { InputError } from "../../contracts/errors";
import type { LengthOptions } from "../../contracts/options";
import type { Problem } from "../../contracts/problem";
import { countTrained, cutIntoSequences } from "../../core/encode/cut";
import type { Encoded, Encoder } from "../../core/encode/encoder";
import type { RewriteOptions } from "../../core/records/rewrite";
import { detectShape, type Shape } from "../../core/records/shape";
import type { JsonObject } from "../../json/value";
import { type EncodedRow, encodeRow, type RecordRow, readRow, type UnusableRow } from "../../pass/row";
import { trainerShape } from "../../pass/source";
import { modelColumns, withMediaFound } from "./output-row";

export interface RowSetup {
  rewrite: RewriteOptions;
  lengths: LengthOptions;
  mediaDir?: string;
  isTokenized: boolean;
  needsMask: boolean;
  /** One more than the highest id. */
  numIds: number;
}

export type OutputRow = EncodedRow & { shape: Shape };

export class OutputEncoder {
  private readonly shapes = new Map<string, { own: Shape; ofTrainer: Shape }>();
  private readonly encoder: Encoder;

  constructor(
    encoder: Encoder,
    private readonly setup: RowSetup,
  ) {
    const { trainer } = encoder;
    // What a config says of a source's columns does not hold for the mix's.
    const encodeRow: NonNullable<Encoder["trainer"]>["encodeRow"] | undefined =
      trainer &&
      ((row, options) =>
        row.record?.kind === "conversation" && !row.record.isPromptOnly && !row.record.variables
          ? trainer.encodeConversation(row.record, options)
          : trainer.encodeRow(row, options));
    this.encoder = trainer && encodeRow ? { ...encoder, trainer: { ...trainer, encodeRow } } : encoder;
  }

  /** A row that the template takes only when it is mended is written mended. */
  encode(read: RecordRow, shape: Shape): OutputRow | UnusableRow {
    const row = this.encodeWith(read, shape, this.setup.rewrite);
    if (row.problem) return row;
    const action = row.sides.find(({ rawFailure }) => rawFailure)?.rawFailure?.action;
    // The encoder itself joins parts of text for a template that takes none.
    const plain = row.mends.length > 0 && row.sides.some(({ mends }) => mends.length > 0) && { plainContent: true };
    if (!plain && action?.kind !== "run-job") return row;
    const mended = this.encodeWith(read, shape, {
      ...this.setup.rewrite,
      ...plain,
      ...(action?.kind === "run-job" && action.options),
    });
    const failure = mended.problem ?? mended.sides.find(({ rawFailure }) => rawFailure)?.rawFailure;
    if (mended.problem || failure) return { problem: { ...(failure as Problem), severity: "error", at: read.at } };
    const mend =
      "The template does not take the row as it was, so its contents or arguments are written in the plain form.";
    return { ...mended, mends: [mend] };
  }

  /** What the cut keeps of the row, or why nothing of it can be trained on. */
  sequencesOf({ sides, dropped, record, at }: OutputRow): Encoded[] | Problem {
    const { isTokenized, needsMask, numIds, lengths } = this.setup;
    const fault = (code: Problem["code"], severity: Problem["severity"], message: string): Problem => ({
      code,
      severity,
      message,
      at,
    });
    if (dropped) return dropped;
    const unseen = sides.flatMap(({ mediaFaults = [] }) => mediaFaults).find(({ severity }) => severity === "error");
    if (unseen) return fault(unseen.code, "error", unseen.message);
    if (isTokenized && sides.some(({ images }) => images)) {
      throw new InputError({
        code: "bad-option",
        message: "A row has images, which a tokenized mix cannot hold.",
        fix: "Write the mix as messages, and then tokenize it.",
        at: { file: at.file },
      });
    }
    if (needsMask && sides.some(({ mask }) => !mask))
      return fault("no-mask", "error", "The tokens of the answers cannot be told from the rest with this template.");
    if (isTokenized && record.kind === "tokenized" && record.inputIds.some((id) => id >= numIds))
      return fault("invalid-row", "error", "An id is not in this tokenizer's vocabulary.");
    const kept = sides.map((side) => cutIntoSequences(side, lengths));
    if (kept.some(({ length }) => length === 0))
      return fault("too-long", "warning", "The row has more tokens than the maximum length.");
    // A sequence with no label gives no gradient, and a batch of them gives a loss of NaN.
    const sequences = kept.flat().filter((sequence) => !isTokenized || countTrained(sequence));
    return sequences.length > 0 ? sequences : fault("no-trained-tokens", "warning", "No trained token is left.");
  }

  private encodeWith(read: RecordRow, given: Shape, rewrite: RewriteOptions): OutputRow | UnusableRow {
    const value = withMediaFound(modelColumns(read, given, rewrite), read.record, this.setup.mediaDir);
    const { own, ofTrainer } = this.shapeOf(value);
    const again = readRow({ at: read.at, value }, own);
    if (again.problem) return again;
    // The source's mends are no news: the mix holds the row as it was read.
    // A spread with a further key makes V8 a new hidden class for each row, so these fresh objects are added to.
    const row = encodeRow(Object.assign(again, { leftOut: read.leftOut, shape: ofTrainer }), this.encoder);
    return row.problem ? row : Object.assign(row, { value, shape: own });
  }

  /** It follows from the columns alone, so that it does not matter which row a thread meets first. */
  private shapeOf(value: JsonObject): { own: Shape; ofTrainer: Shape } {
    const names = Object.keys(value);
    const key = names.join();
    let shapes = this.shapes.get(key);
    if (!shapes) {
      const example = Object.fromEntries(names.map((name) => [name, EXAMPLE[name] ?? []]));
      const own = detectShape([example]);
      shapes = { own, ofTrainer: trainerShape(own, [example], Number.MAX_SAFE_INTEGER) };
      this.shapes.set(key, shapes);
    }
    return shapes;
  }
}

const [QUESTION, ANSWER] = ["user", "assistant"].map((role) => ({ role, content: "a" }));
const EXAMPLE: JsonObject = {
  messages: [QUESTION, ANSWER],
  prompt: [QUESTION],
  chosen: [ANSWER],
  rejected: [ANSWER],
  margin: 1,
  label: true,
  text: "a",
  input_ids: [1],
  labels: [1],
  chat_template_kwargs: {},
};
