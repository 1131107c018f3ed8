import { InputError } from "../../contracts/errors";
import type { JobOptions } from "../../contracts/job";
import type { Position, Problem } from "../../contracts/problem";
import { ProblemLog, rebase } from "../../contracts/problem-log";
import type { verifyJob } from "../../contracts/verify";
import { formatCount, formatNumber } from "../../contracts/wording";
import { createTokenizer } from "../../core/tokenizer/load";
import { isObject, keysOf } from "../../json/value";
import { noteIfBuiltIn } from "../../model/load-tokenizer";
import { openInput } from "../../pass/input";
import { runPass, runPassHere } from "../../pass/pass";
import { type Source, sampleOf } from "../../pass/source";
import { openTraining } from "../../pass/training";
import type { JobContext, JobHandler } from "../../worker/context";
import { firstDifference, spell } from "./difference";
import { type PlacedSides, predictPass, savedIn, savedPass } from "./passes";
import { pairUp, sketchOf } from "./resemblance";
import { formOf, type SavedForm } from "./saved-rows";
import { digestOf, type Sides } from "./sequences";

type Options = JobOptions<typeof verifyJob>;

/** A row with no equal. Only those that will be listed keep their tokens. */
interface Unmatched {
  at: Position;
  sketch: Uint32Array;
  sides?: Sides;
}

export const run: JobHandler<typeof verifyJob> = async (options, context) => {
  const { model, sources, data } = await openTraining(options, context);
  noteIfBuiltIn(model.tokenizer, context);
  const saved = await openSaved(options, context);
  const ofSaved = { ...options, data: options.tokenized, strict: true };
  const left = new Map<string, number>();
  let numSaved = 0;
  for await (const { result } of runPass(savedPass, { sources: [saved], setup: null }, ofSaved, context)) {
    for (const digest of result) left.set(digest, (left.get(digest) ?? 0) + 1);
    numSaved += result.length;
  }
  const take = (digest: string): boolean => {
    const count = left.get(digest) ?? 0;
    if (count > 0) left.set(digest, count - 1);
    return count > 0;
  };

  const limit = options.maxProblems || Infinity;
  const setup = { model, form: saved.reading, lengths: options };
  const rows = runPass(predictPass, { sources, setup }, { ...options, data }, context);
  const ours: Unmatched[] = [];
  let numEqual = 0;
  for await (const { result, origin } of rows) {
    for (const { at, sides, digest } of result) {
      if (take(digest)) numEqual++;
      else
        ours.push({ at: rebase(at, origin), sketch: sketchOf(sides), sides: ours.length < limit ? sides : undefined });
    }
  }

  async function* savedRows(): AsyncGenerator<PlacedSides & { index: number }> {
    let index = 0;
    for await (const { result, origin } of runPassHere(savedIn, { source: saved }, ofSaved, context))
      for (const { at, sides } of result) yield { at: rebase(at, origin), sides, index: index++ };
  }
  const theirs: (Unmatched & { index: number })[] = [];
  for await (const { at, sides, index } of numSaved > numEqual ? savedRows() : [])
    if (take(digestOf(sides))) theirs.push({ at, index, sketch: sketchOf(sides) });
  let partners = pairUp(
    ours.map(({ sketch }) => sketch),
    theirs.map(({ sketch }) => sketch),
  );
  // Another tokenizer leaves nothing in common but the order.
  if (numEqual === 0 && partners.every((partner) => partner < 0))
    partners = partners.map((_, row) => (row < theirs.length ? row : -1));
  const taken = new Set(partners);
  const extra = theirs.filter((_, index) => !taken.has(index));
  const listed = [
    ...Array.from(partners.subarray(0, limit)).flatMap((partner) => theirs[partner] ?? []),
    ...extra.slice(0, limit),
  ];
  const wanted = new Map(listed.map((row) => [row.index, row]));
  for await (const { sides, index } of wanted.size > 0 ? savedRows() : []) {
    const row = wanted.get(index);
    if (row) row.sides = sides;
    if (wanted.delete(index) && wanted.size === 0) break;
  }

  const tokenizer = await createTokenizer(model.tokenizer);
  const log = new ProblemLog(options.maxProblems);
  const fix = model.trainer
    ? "Check that the config, the model and the data are those of that run. If they are, go by the trainer."
    : "Choose the trainer or its config: trainers differ from each other, and from Tokenloom's own rules.";
  const report = (code: Problem["code"], message: string, at: Position): void =>
    log.add({ code, severity: "error", message, fix, at });
  for (const [row, { at, sides }] of ours.slice(0, limit).entries()) {
    const partner = theirs[partners[row]];
    const difference = sides && partner?.sides && firstDifference(sides, partner.sides, tokenizer);
    if (difference)
      report(difference.code, `${difference.what} It is saved as row ${formatNumber(partner.at.row ?? 0)}.`, at);
    else report("row-not-saved", "Tokenloom predicts that this row is trained on, and no saved row resembles it.", at);
  }
  for (const { at, sides: [{ ids }] = [{ ids: new Uint32Array() }] } of extra.slice(0, limit)) {
    const start = `It has ${formatCount(ids.length, "token")}, from ${spell(ids.subarray(0, 12), tokenizer)}.`;
    report("row-not-predicted", `No predicted row resembles this saved one. ${start}`, at);
  }
  const numDifferent = theirs.length - extra.length;
  return {
    tokenizer: model.tokenizer.info,
    trainer: model.trainer?.info,
    num_equal: numEqual,
    num_different: numDifferent,
    num_missing: ours.length - numDifferent,
    num_extra: extra.length,
    num_skipped: rows.numSkipped,
    num_dropped: rows.numDropped,
    labels_compared: saved.reading.hasLabels,
    problems: [...log.problems, ...rows.problems.filter(({ severity }) => severity === "error")],
  };
};

async function openSaved(
  { tokenized: data, tokenizedSplit: split }: Options,
  context: JobContext,
): Promise<Source<SavedForm>> {
  const dataset = await openInput({ data, split }, context, { rereads: true });
  const [first = null] = await sampleOf(dataset);
  const reading = formOf(first);
  if (reading) return { dataset, reading };
  throw new InputError({
    code: "wrong-shape",
    message: `The saved rows hold no token ids. Their columns are: ${isObject(first) ? keysOf(first).slice(0, 30).join(", ") : "none"}.`,
    fix: 'Save the dataset after the trainer has prepared it, as with trainer.train_dataset.save_to_disk("saved").',
    at: { file: data },
  });
}
