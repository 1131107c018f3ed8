import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { InputError, setOption } from "../../contracts/errors";
import { type DropReason, listDrops } from "../../contracts/pair-reasons";
import type { PairsOptions, PairsReport, pairsJob } from "../../contracts/pairs";
import type { Problem } from "../../contracts/problem";
import { isObject } from "../../json/value";
import { warnOfStaleSplit } from "../../pass/stale-split";
import type { JobHandler } from "../../worker/context";
import { type Build, buildPairs, decisionsPathOf, type Inputs, openInputs } from "./build";
import { applyDecisions, type Decisions, readDecisions } from "./decisions";
import { accountsOf, cutCountsOf, lengthBiasOf, marginsOf, modelsOf } from "./report";
import { chooseValidation } from "./select";
import { formatOf, validationPathOf, writePairs } from "./write-pairs";

async function decisionsOf(options: PairsOptions): Promise<Decisions> {
  if (!options.review) return new Map();
  const file = decisionsPathOf(options);
  if (options.decisions === undefined || existsSync(file)) return readDecisions(file);
  throw new InputError({
    code: "file-not-found",
    message: "There is no such file of decisions.",
    fix: "Check the path.",
    at: { file },
  });
}

function applyReview({ table }: Build, decisions: Decisions, options: PairsOptions): PairsReport["review"] {
  if (decisions.size === 0) return undefined;
  const { keep, swap, drop, unmatched } = applyDecisions(table, decisions);
  return {
    path: decisionsPathOf(options),
    num_kept: keep,
    num_swapped: swap,
    num_dropped: drop,
    num_unmatched: unmatched,
  };
}

/** A `margin` column that pairs have already is part of what they teach. */
function hasMarginColumn({ source, sample }: Inputs): boolean {
  return ["preference", "grouped"].includes(source.name) && sample.some((row) => isObject(row) && "margin" in row);
}

const FIXES: Partial<Record<DropReason, Pick<Problem, "fix" | "action">>> = {
  "no-comparison": {
    fix: "Rows are compared only if their prompts are equal. To pair each with a generation, map prompt and completion.",
    action: setOption("map"),
  },
  tie: { fix: "Keep ties, which the second answer then wins.", action: setOption("ties", "keep") },
  "small-margin": { fix: "Lower the minimum margin.", action: setOption("minMargin") },
  "low-confidence": { fix: "Lower the confidence threshold.", action: setOption("confThreshold") },
  "no-generation": { fix: "A generation's prompt must equal the data's exactly." },
  "cut-off-generation": { fix: "Allow more new tokens.", action: setOption("maxNewTokens") },
  "identical-after-cut": { fix: "Raise the maximum length.", action: setOption("maxLength") },
};

function noPairs(dropped: PairsReport["dropped"], file: string): InputError {
  const [[commonest]] = Object.entries(dropped).sort((a, b) => b[1] - a[1]);
  const message = `No pair is left. Dropped: ${listDrops(dropped)}.`;
  return new InputError({ code: "no-pairs", message, ...FIXES[commonest as DropReason], at: { file } });
}

export const run: JobHandler<typeof pairsJob> = async (options, context) => {
  const { out } = options;
  const validationShare = (options.validation ?? options.validationShare) || undefined;
  formatOf(out);
  const decisions = await decisionsOf(options);
  const inputs = await openInputs(options, context);
  const paths = validationShare === undefined ? [out] : [out, validationPathOf(out)];
  const [staged, spoolFolder] = await Promise.all([context.declareOutputs(paths, options), context.scratchFolder()]);
  if (validationShare === undefined) warnOfStaleSplit(validationPathOf(out), context);

  const build = await buildPairs(inputs, options, context, { spoolFolder, isOffline: !options.generate });
  const { table, groups } = build;
  const isHeldOut = validationShare && chooseValidation(table, groups, validationShare, options.seed);
  const review = applyReview(build, decisions, options);
  const accounts = accountsOf(table, build.numRows);
  if (accounts.num_pairs === 0) throw noPairs(accounts.dropped, options.data);
  if (isHeldOut && !isHeldOut.includes(1)) {
    const message = "All pairs have the same prompt, which cannot be in both splits.";
    throw new InputError({
      code: "one-prompt",
      message,
      fix: "Write no validation split.",
      action: setOption("validation", 0),
      at: { file: options.data },
    });
  }

  const models = modelsOf(table);
  const form = options.form ?? inputs.rules.form;
  const withMargin = options.withMargin || hasMarginColumn(inputs);
  const pairFormat = { format: options.format, form, withMargin, withModel: models.length > 0 };
  const outputs: PairsReport["outputs"] = [];
  for (const [place, path] of staged.entries()) {
    const hasGroup = (group: number): boolean => !isHeldOut || isHeldOut[group] === place;
    const written = await writePairs(build, { path, pairFormat, hasGroup }, context);
    outputs.push({ split: place === 0 ? "train" : "validation", path: resolve(paths[place]), ...written });
  }
  build.comparisons.spool.close();

  const { cut } = inputs;
  return {
    format_version: 1,
    source: inputs.source.name,
    form,
    num_prompts: outputs.reduce((sum, { num_prompts }) => sum + num_prompts, 0),
    ...accounts,
    outputs,
    length_bias: lengthBiasOf(table),
    margins: marginsOf(table),
    truncation: cut && { tokenizer: cut.model.tokenizer.info, max_length: cut.maxLength, ...cutCountsOf(table) },
    negatives: build.negatives && { models, ...build.negatives },
    review,
    problems: build.log.problems,
  };
};
