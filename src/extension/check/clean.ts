import { statSync } from "node:fs";
import { basename } from "node:path";
import { type CheckResult, cleanJob } from "../../contracts/check";
import {
  CHECK_CODES,
  type CheckCode,
  DEFAULT_DROPS,
  FIXABLE_CODES,
  ROW_CODES,
  UNREADABLE_CODES,
} from "../../contracts/check-codes";
import { InputError } from "../../contracts/errors";
import type { JobInput } from "../../contracts/job";
import type { DatasetRef } from "../../contracts/project";
import { formatCount, formatNumber } from "../../contracts/wording";
import { besideData } from "../choose-output";
import type { DatasetOptions } from "../datasets/datasets";
import { labelOf, modelLabel } from "../datasets/ref";
import { LARGEST_DOCUMENT_IN_BYTES } from "../files";
import { offerNext } from "../notify";
import { openPosition } from "../open-position";
import { type Line, runWithOptions } from "../options/list";
import { separator } from "../separator";
import type { Services } from "../services";
import type { Checker, CheckInput } from "./checker";

export type CleanInput = JobInput<typeof cleanJob> & DatasetOptions;

const numRowsOf = ({ num_instances, num_skipped }: CheckResult): number => num_instances + num_skipped;

/** The faults that rows were found to have. A fault of the model is reported once, and no row is to blame. */
function codesFound({ counts, problems }: CheckResult): CheckCode[] {
  return ROW_CODES.filter((code) => counts[code] && problems.some((finding) => finding.code === code && !finding.once));
}

export async function clean(
  services: Services,
  checker: Checker,
  ref: DatasetRef,
  preset?: Partial<CleanInput>,
): Promise<void> {
  // A large or remote dataset is not read twice unasked.
  const stats = statSync(ref.data, { throwIfNoEntry: false });
  const isSmall = stats?.isFile() && stats.size < LARGEST_DOCUMENT_IN_BYTES;
  const checkOptions = async (): Promise<CheckInput> => (await checker.choices(ref)).values as CheckInput;
  const found =
    checker.lastResult(ref) ??
    (isSmall ? await services.datasets.use(ref, async () => checker.runAsked(ref, await checkOptions())) : undefined);
  const { ignore = [], only: _only, failOn: _failOn, ...settings } = await checkOptions();
  // A warning that every row has is a trait of the data, and no reason to drop a row. Nor is a second answer.
  const isDropped = (code: CheckCode): boolean =>
    found && codesFound(found).includes(code)
      ? DEFAULT_DROPS.includes(code) || (found.counts[code] < numRowsOf(found) && code !== "same-prompt")
      : !found && (DEFAULT_DROPS.includes(code) || (code === "overlap" && Boolean(settings.against?.length)));
  await runWithOptions<typeof cleanJob, CleanInput>(services, {
    job: cleanJob,
    title: `Clean ${labelOf(ref)}`,
    start: "Write a Clean Copy",
    dataset: ref,
    needsModel: true,
    defaults: { ...settings, drop: ROW_CODES.filter((code) => isDropped(code) && !ignore.includes(code)) },
    preset,
    first: found ? ["tokenizer", "maxLength"] : ["drop", "fix", "tokenizer", "maxLength"],
    custom: { drop: { show: ({ drop = [] }) => formatCount(drop.length, "code") } },
    head: (start, { drop = [], fix = [] }) =>
      found ? [...foundLines(start, found, drop), ...repairLines(found, fix)] : [start],
    output: ({ out }) => ({ suggested: out ?? besideData(ref.data, ".clean.jsonl") }),
    run: (options) => run(services, ref, options, found),
  });
}

function foundLines(start: Line<CleanInput>, found: CheckResult, drop: CheckCode[]): Line<CleanInput>[] {
  const lines = codesFound(found).map((code): Line<CleanInput> => {
    const isFixed = UNREADABLE_CODES.includes(code);
    const isDropped = isFixed || drop.includes(code);
    return {
      label: `${isDropped ? "$(pass-filled) Drop" : "$(circle-large-outline) Keep"} ${formatCount(found.counts[code], "row")}`,
      description: `${CHECK_CODES[code].summary} · ${code}`,
      change: () => (isFixed ? {} : { drop: isDropped ? drop.filter((other) => other !== code) : [...drop, code] }),
    };
  });
  const description =
    lines.length === 0 ? "The check found no row to drop" : `of ${formatCount(numRowsOf(found), "row")}`;
  return [{ ...start, description }, separator("found"), ...lines];
}

function repairLines({ counts }: CheckResult, fix: CheckCode[]): Line<CleanInput>[] {
  const lines = FIXABLE_CODES.filter((code) => counts[code]).map(
    (code): Line<CleanInput> => ({
      label: `${fix.includes(code) ? "$(pass-filled) Repair" : "$(circle-large-outline) Do not repair"} ${code}`,
      description: CHECK_CODES[code].repairs,
      change: () => ({ fix: fix.includes(code) ? fix.filter((other) => other !== code) : [...fix, code] }),
    }),
  );
  return lines.length > 0 ? [separator("before rows are dropped"), ...lines] : [];
}

async function run(services: Services, ref: DatasetRef, chosen: CleanInput, found?: CheckResult): Promise<void> {
  const options = { ...chosen, drop: [...new Set([...UNREADABLE_CODES, ...(chosen.drop ?? [])])] };
  const ofAll = found?.problems.find(
    ({ code }) => options.drop.includes(code) && !options.fix?.includes(code) && found.counts[code] >= numRowsOf(found),
  );
  if (ofAll && !ofAll.once)
    throw new InputError({ ...ofAll, code: "no-usable-row", message: `Every row would be dropped. ${ofAll.message}` });
  const result = await services.jobs.run(cleanJob, options, { title: `Cleaning ${labelOf(ref)}` });
  await services.datasets.carry(ref, { data: options.out }, { keepsMap: true });
  const open = (file: string) => (): Promise<void> => openPosition({ file, line: 1, row: 1 });
  const dropped = result.num_dropped > 0 ? [{ title: "Show Dropped Rows", run: open(result.dropped_out) }] : [];
  const { fixed = {}, fixed_out: fixedOut } = result;
  const repairs = fixedOut && Object.keys(fixed).length > 0 ? [{ title: "Show Repairs", run: open(fixedOut) }] : [];
  if (result.num_kept === 0) {
    const message = `No row is left in ${basename(options.out)}: all were dropped, for ${Object.keys(result.dropped).join(", ")}.`;
    return offerNext(
      message,
      [{ title: "Check Dataset", command: "tokenloom.checkDataset", args: [ref] }, ...dropped],
      "error",
    );
  }
  offerNext(
    `Kept ${formatCount(result.num_kept, "row")} in ${basename(options.out)}, and dropped ${formatNumber(result.num_dropped)} (${modelLabel(options)}).`,
    [
      { title: "Open", run: open(options.out) },
      ...dropped,
      ...repairs,
      { title: "Save as Recipe", run: () => services.projects.saveRecipe(cleanJob, options, `Clean ${labelOf(ref)}`) },
    ],
  );
}
