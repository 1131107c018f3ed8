import type { checkJob } from "../../contracts/check";
import { ALL_CODES, CHECK_CODES, type CheckCode, withImplied } from "../../contracts/check-codes";
import { refuseOption, setOption } from "../../contracts/errors";
import { FindingLog } from "../../core/checks/finding-log";
import { repeatCode, repeatFinding } from "../../core/checks/repeats/findings";
import type { JobHandler } from "../../worker/context";
import { planScan, type ScanPlan, scan } from "./scan";

export const run: JobHandler<typeof checkJob> = async (options, context) => {
  const [only, ignore] = [options.only, options.ignore].map(withImplied);
  const codes = new Set((only.length > 0 ? only : ALL_CODES).filter((code) => !ignore.includes(code)));
  const log = new FindingLog(options.maxProblems);
  const plan = await planScan({ codes, named: only }, options, context);
  const { model, maxLength } = plan.settings;
  for (const code of options.failOn) if (code !== "warning") refuseIfNotLookedFor(code, codes, plan);
  const { numUsed, numSkipped, once, places, repeats } = await scan(
    plan,
    ({ groups }, origin) => log.absorb(groups, origin),
    options,
    context,
  );
  for (let index = 0; repeats && index < places.numRows; index++) {
    const code = repeatCode(repeats, index, codes);
    if (code && !log.countIfFull(code)) log.add(repeatFinding(code, repeats, index, places));
  }
  const counts: Record<string, number> = { error: 0, warning: 0 };
  for (const { count, first } of [...log.groups.values(), ...once.map((finding) => ({ count: 1, first: [finding] }))])
    for (const key of [first[0].code, first[0].severity]) counts[key] = (counts[key] ?? 0) + count;
  const failOn = options.failOn.includes("warning") ? ALL_CODES : withImplied(options.failOn as CheckCode[]);
  return {
    num_instances: numUsed,
    num_skipped: numSkipped,
    num_errors: counts.error,
    num_warnings: counts.warning,
    failed_on: failOn.length > 0 ? ALL_CODES.filter((code) => counts[code] && failOn.includes(code)) : undefined,
    shape: plan.sources[0].reading.name,
    tokenizer: model?.tokenizer.info,
    trainer: model?.trainer?.info,
    template: model && options.template,
    max_length: model && maxLength,
    against: plan.against,
    checked: ALL_CODES.filter((code) => codes.has(code) && !missingFor(code, plan)),
    counts: Object.fromEntries(ALL_CODES.flatMap((code) => (counts[code] ? [[code, counts[code]]] : []))),
    problems: [...once, ...log.list()].sort((a, b) => (a.at.row ?? 0) - (b.at.row ?? 0)),
  };
};

/** What a code needs before it can be found, with the option that gives it. */
function missingFor(code: CheckCode, { settings }: ScanPlan): { name: string; option: string } | undefined {
  if (code === "overlap" && !settings.evaluation) return { name: "evaluation set", option: "against" };
  if (code === "too-long" && settings.maxLength === undefined) return { name: "maximum length", option: "maxLength" };
  return CHECK_CODES[code].needsTrainer && !settings.model?.trainer
    ? { name: "trainer", option: "trainer" }
    : undefined;
}

/** A guard that can never fail must not pass in silence. */
function refuseIfNotLookedFor(code: CheckCode, codes: ReadonlySet<CheckCode>, plan: ScanPlan): void {
  const missing = missingFor(code, plan);
  if (codes.has(code) && !missing) return;
  const message = `The check cannot fail on "${code}", because`;
  if (missing) refuseOption(`${message} there is no ${missing.name}.`, "Give one.", setOption(missing.option));
  refuseOption(`${message} it is turned off.`, "Turn it on, or do not fail on it.");
}
