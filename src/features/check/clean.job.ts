import { format, parse, resolve } from "node:path";
import type { CleanOptions, cleanJob } from "../../contracts/check";
import { type CheckCode, DEFAULT_DROPS, UNREADABLE_CODES, withImplied } from "../../contracts/check-codes";
import { InputError } from "../../contracts/errors";
import type { JobHandler } from "../../worker/context";
import { RowStore } from "./held-rows";
import { planScan, scan, spillOptions } from "./scan";
import { writeCleaned } from "./write-cleaned";

export const run: JobHandler<typeof cleanJob> = async (options, context) => {
  const { out, drop } = options;
  const { dir, name, ext } = parse(out);
  const droppedOut = options.droppedOut ?? format({ dir, name, ext: ".dropped.jsonl" });
  refuseBadUsage(options, ext, droppedOut);
  const codes = new Set<CheckCode>([
    ...UNREADABLE_CODES,
    ...(drop.length > 0 ? withImplied(drop) : defaultDrops(options)),
  ]);
  const hold = { errorsOnly: drop.length > 0 ? [] : DEFAULT_DROPS.filter((code) => code !== "duplicate") };
  const plan = await planScan({ codes, hold }, options, context);
  if (plan.sources.length > 1) {
    const message = `The config names ${plan.sources.length} datasets, and clean writes one.`;
    const fix = "Name one of them as the data. It keeps its settings.";
    throw new InputError({ code: "bad-option", message, fix, at: { file: plan.data } });
  }
  // By now every input is known, and none can be claimed as an output.
  const [kept, dropped] = await context.declareOutputs([out, droppedOut], options);
  const store = new RowStore(await spillOptions(context));
  try {
    const { once, places, repeats } = await scan(plan, ({ held }) => held && store.add(held), options, context);
    for (const finding of once) context.warn({ ...finding, message: `${finding.message} No row was dropped for it.` });
    const asArray = ext.toLowerCase() === ".json" && plan.sources[0].dataset.format === "json";
    const tally = await writeCleaned({ store, places, repeats, codes, paths: { kept, dropped }, asArray }, context);
    return { trainer: plan.settings.model?.trainer?.info, ...tally, out, dropped_out: droppedOut };
  } finally {
    store.close();
  }
};

/** A maximum length or an evaluation set is given in order to be used. */
function defaultDrops({ maxLength, against }: CleanOptions): CheckCode[] {
  const codes = [...DEFAULT_DROPS];
  if (maxLength !== undefined) codes.push("too-long");
  if (against.length > 0) codes.push("overlap");
  return codes;
}

function refuseBadUsage({ out, drop, against }: CleanOptions, extension: string, droppedOut: string): void {
  const refuse = (message: string, fix: string): never => {
    throw new InputError({ code: "bad-option", message, fix });
  };
  if (/^\.(parquet|arrow|csv|tsv|gz|zst)$/i.test(extension))
    refuse(`clean writes JSONL, not ${extension}.`, "Name a .jsonl file; tokenloom convert can make Parquet of it.");
  if (resolve(out) === resolve(droppedOut)) refuse("--out and --dropped-out name the same file.", "Name two files.");
  if (drop.includes("overlap") && against.length === 0)
    refuse("--drop overlap needs an evaluation set.", "Name it with --against.");
}
