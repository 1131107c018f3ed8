import { writeFile } from "node:fs/promises";
import { InputError, setOption } from "../../contracts/errors";
import type { MixOptions, MixResult, MixTotals, mixJob } from "../../contracts/mix";
import { formatCount } from "../../contracts/wording";
import { hashFile } from "../../io/outputs/earlier-run";
import { UNITS } from "../../measures/mix-shares";
import { tokenizerName } from "../../model/load-tokenizer";
import { spoolOptions } from "../../pass/check-setup";
import { writeManifest } from "../../pass/manifest";
import type { PassSetup } from "../../pass/pass";
import { type Counted, PassRun } from "../../pass/pass-run";
import { RowStore } from "../../pass/row-store";
import type { JobContext, JobHandler } from "../../worker/context";
import { runWhole, type ShardedJob } from "../../worker/sharded";
import { type Account, distribute } from "./account";
import { cardOf } from "./card";
import { type Drawn, draw, type Totals } from "./draw";
import { type Gathered, gather } from "./gather";
import { Fate, type MixStore } from "./held-rows";
import type { MixChunk, MixSetup } from "./mix-pass";
import { formatOf, type MixOutputs, stageOutputs } from "./outputs";
import { type MixPlan, planMix } from "./plan";
import { randomOf } from "./random";
import { Shuffler } from "./shuffle";
import { type SplitToWrite, writeJsonl, writeParquet, writeSequences } from "./write-split";

export const sharded: ShardedJob<typeof mixJob, MixPlan, PassSetup<MixSetup>, Counted<MixChunk>> = {
  partVersion: 1,
  plan: planMix,

  async reduce(plan, read, options, context) {
    const isTokenized = options.tokenize || options.pack;
    const outputs = options.dryRun
      ? undefined
      : await stageOutputs(
          options,
          plan.sources.map(({ data }) => data),
          context,
        );
    const spool = await spoolOptions(context);
    const store: MixStore = new RowStore(spool, ["tokens", "trained"]);
    let shufflers: Shuffler[] = [];
    try {
      const rows = new PassRun(read(), { ...options, data: "", mayBeEmpty: true });
      const gathered = await gather(plan, rows, { store, spool, isSplit: options.validation > 0 }, context);
      requireMatches(gathered, plan, context);
      const drawn = draw(gathered.sources, gathered.fates, store, options);
      requireRows(drawn, gathered, options, context);

      const sizes = sizesOfSplits(gathered.fates, drawn.copies, store);
      shufflers = sizes.map((size, split) => new Shuffler(size, randomOf(options.seed, -2 - split), spool));
      const { accounts, fixed } = await distribute(
        { ...gathered, store, copies: drawn.copies, isTokenized, outputs, shufflers },
        context,
      );
      store.close();
      const result: MixResult = {
        ...figuresOf(plan, gathered, drawn, accounts, options),
        fixed: options.fix.length > 0 ? fixed : undefined,
        problem_counts: rows.counts,
        problems: rows.problems,
      };
      if (!outputs) return result;

      const { format } = outputs;
      const splits = outputs.splits.map((file, index) => ({
        file,
        format,
        sizeInBytes: sizes[index],
        pieces: shufflers[index].shuffled(),
      }));
      result.num_packed_rows = await writeSplits(splits, plan, gathered, options, context);
      await writeCompanions(outputs, result, plan, rows, options);
      return {
        path: outputs.splits[0].path,
        ...result,
        validation: result.validation && { path: outputs.splits[1].path, ...result.validation },
        dropped_out: outputs.dropped.path,
        fixed_out: outputs.fixed?.path,
        card: outputs.card.path,
        manifest: outputs.manifest.path,
      };
    } finally {
      for (const spooled of [store, ...shufflers]) spooled.close();
    }
  },
};

export const run: JobHandler<typeof mixJob> = (options, context) => {
  // A name that cannot be written is refused before any source is opened.
  formatOf(options);
  return runWhole(sharded)(options, context);
};

/** A filter that empties one source of several may be meant so, unless that source is to have a share. */
function requireMatches({ sources, fates }: Gathered, { columnsNotes }: MixPlan, context: JobContext): void {
  const isEmptied = sources.map(({ start, end }) => {
    const own = fates.subarray(start, end);
    return own.includes(Fate.filtered) && own.every((fate) => fate === Fate.filtered || fate === Fate.unread);
  });
  for (const [index, { data, weight }] of sources.entries()) {
    if (!isEmptied[index]) continue;
    const problem = {
      code: "no-match",
      message: "No row matches the filter.",
      fix: columnsNotes[index],
      action: setOption("where"),
      at: { file: data },
    } as const;
    if (weight || isEmptied.every(Boolean)) throw new InputError(problem);
    context.warn({ ...problem, severity: "warning" });
  }
}

function requireRows(
  drawn: Drawn,
  { sources }: Gathered,
  { validation, by, budget: wanted }: MixOptions,
  context: JobContext,
): void {
  const isEmpty = (split: "train" | "validation"): boolean =>
    drawn.sources.every((source) => source[split].num_rows === 0);
  if (isEmpty("train")) {
    const message = `No row fits a budget of ${formatCount(drawn.shares.budget, UNITS[by].noun)}.`;
    throw new InputError({ code: "budget-unmet", message, fix: "Raise it.", action: setOption("budget") });
  }
  if (validation > 0 && isEmpty("validation")) {
    throw new InputError({
      code: "empty-split",
      message: "No row falls into the validation split.",
      fix: "Raise its share, or leave it out.",
      action: setOption("validation"),
    });
  }
  const { budget, largestBudget, portions } = drawn.shares;
  if (
    wanted === undefined &&
    budget === largestBudget &&
    portions.some(({ share, repeats }) => share > 0 && repeats < 0.99)
  ) {
    const used = portions.map(({ target, most }) => target / (most || 1));
    const { name } = sources[used.indexOf(Math.max(...used))];
    context.warn({
      code: "budget-limited",
      severity: "info",
      message: `At these weights the mix ends at ${formatCount(budget, UNITS[by].noun)}, where ${name} has no more to give.`,
      fix: "For a larger mix, lower its weight or allow more repeats.",
      action: setOption("maxRepeats"),
      at: { file: "" },
    });
  }
  for (const [index, { train, available }] of drawn.sources.entries()) {
    if (train.num_rows > 0 || sources[index].weight === 0) continue;
    const cause =
      available[UNITS[by].key] > 0 ? "Its share is smaller than a row" : `It has no ${UNITS[by].noun}s left`;
    const message = `${cause}, so this source gives no row to train on.`;
    context.warn({ code: "source-unused", severity: "warning", message, at: { file: sources[index].data } });
  }
}

function sizesOfSplits(fates: Uint8Array, copies: Uint16Array, store: MixStore): number[] {
  const [sizes, totals] = [store.column("sizes"), [0, 0]];
  for (let row = 0; row < sizes.length; row++)
    totals[fates[row] === Fate.validation ? 1 : 0] += copies[row] * sizes[row];
  return totals;
}

function figuresOf(
  { tokenizer, trainer }: MixPlan,
  { sources }: Gathered,
  drawn: Drawn,
  accounts: Account[],
  { by, validation }: MixOptions,
): Omit<MixResult, "problems" | "problem_counts"> {
  const known = (totals: Totals, lacksMask: boolean): MixTotals =>
    lacksMask ? { ...totals, total_trained_tokens: null } : totals;
  const sumOf = (split: "train" | "validation"): MixTotals => {
    const sum = (key: keyof Totals): number => drawn.sources.reduce((total, source) => total + source[split][key], 0);
    const totals = {
      num_rows: sum("num_rows"),
      total_tokens: sum("total_tokens"),
      total_trained_tokens: sum("total_trained_tokens"),
    };
    return known(
      totals,
      sources.some(({ lacksMask }) => lacksMask),
    );
  };
  const { key } = UNITS[by];
  return {
    tokenizer,
    trainer,
    by,
    budget: drawn.shares.budget,
    ...sumOf("train"),
    validation: validation > 0 ? sumOf("validation") : undefined,
    sources: sources.map(({ data, name, lacksMask }, index) => {
      const { available, train, validation } = drawn.sources[index];
      return {
        data,
        name,
        ...accounts[index],
        num_validation: validation.num_rows,
        available: known(available, lacksMask),
        share: drawn.shares.portions[index].share,
        ...known(train, lacksMask),
        repeats: train[key] && train[key] / available[key],
      };
    }),
  };
}

/** Gives the number of packed rows for training, if they are packed. */
async function writeSplits(
  splits: SplitToWrite[],
  { maxLength, sources }: MixPlan,
  { holdsBytes }: Gathered,
  options: MixOptions,
  context: JobContext,
): Promise<number | undefined> {
  if (options.tokenize || options.pack) {
    const tags = { column: options.sourceColumn, names: sources.map(({ name }) => name) };
    const counts: number[] = [];
    for (const split of splits)
      counts.push(await writeSequences(split, { packTo: options.pack ? maxLength : undefined, tags }, context));
    return options.pack ? counts[0] : undefined;
  }
  if (splits[0].format === "parquet") await writeParquet(splits, holdsBytes, options, context);
  else for (const split of splits) await writeJsonl(split, holdsBytes, context);
  return undefined;
}

async function writeCompanions(
  outputs: MixOutputs,
  result: MixResult,
  plan: MixPlan,
  rows: PassRun<MixChunk>,
  options: MixOptions,
): Promise<void> {
  const { problems: _, problem_counts: __, tokenizer, trainer, sources, ...totals } = result;
  const { where, fix, validation, seed, map, variables, overflow, tokenize, pack } = options;
  const settings = {
    tokenizer: tokenizerName(tokenizer.name),
    trainer: trainer && `${trainer.name} ${trainer.version}`,
    train_on: trainer ? undefined : options.trainOn,
    ...{ template_name: options.templateName, variables, max_length: plan.maxLength },
    overflow: plan.maxLength && !trainer ? overflow : undefined,
    ...{ map, where, fix, drop: plan.codes, against: plan.against, validation, seed, max_repeats: options.maxRepeats },
    ...{
      parse_tool_arguments: options.parseToolArguments,
      fold_system: options.foldSystem,
      plain_content: options.plainContent,
    },
    ...{ tokenize, pack },
  };
  await writeFile(outputs.card.staged, cardOf(result, outputs, settings));
  const sha256: Record<string, string> = {};
  for (const file of [...outputs.splits, outputs.dropped, outputs.fixed, outputs.card])
    if (file) sha256[file.name] = await hashFile(file.stagedData);
  const described = sources.map(({ data: _data, ...figures }, index) => {
    const { map, where, weight, maxRepeats } = plan.sources[index];
    return { ...figures, ...plan.inputs[index], map, where, weight, max_repeats: maxRepeats };
  });
  const thresholds = {
    near_duplicate: plan.fingerprints?.near && {
      threshold: options.nearDuplicateThreshold,
      ngram: options.nearDuplicateNgram,
    },
    overlap: plan.against && {
      field: options.againstField,
      threshold: options.overlapThreshold,
      ngram: options.overlapNgram,
    },
  };
  await writeManifest(outputs.manifest.staged, {
    job: "mix",
    inputs: { files: plan.inputs.flatMap(({ files }) => files), ...rows.rowsRead },
    options: { ...settings, ...thresholds, tokenizer: { name: settings.tokenizer, fingerprint: plan.fingerprint } },
    facts: { ...totals, sources: described },
    sha256,
  });
}
