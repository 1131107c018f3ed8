import { format, parse, resolve } from "node:path";
import type { CleanOptions, cleanJob } from "../../contracts/check";
import { type CheckCode, DEFAULT_DROPS, UNREADABLE_CODES, withImplied } from "../../contracts/check-codes";
import { InputError, refuseOption, setOption } from "../../contracts/errors";
import { isPacked } from "../../contracts/file-names";
import { spoolOptions } from "../../pass/check-setup";
import { filtered } from "../../pass/filter";
import { RowStore } from "../../pass/row-store";
import { loadTrainingModel } from "../../pass/training";
import type { JobHandler } from "../../worker/context";
import type { Notes } from "./held-rows";
import { planScan, scan } from "./scan";
import { writeCleaned } from "./write-cleaned";

export const run: JobHandler<typeof cleanJob> = async (options, context) => {
  const { out, drop, fix } = options;
  const { dir, name, ext } = parse(out);
  const droppedOut = options.droppedOut ?? format({ dir, name, ext: ".dropped.jsonl" });
  const fixedOut = options.fixedOut ?? (fix.length > 0 ? format({ dir, name, ext: ".fixed.jsonl" }) : undefined);
  const outputs = fixedOut === undefined ? [out, droppedOut] : [out, droppedOut, fixedOut];
  refuseBadUsage(options, ext, outputs);
  const codes = new Set<CheckCode>([
    ...UNREADABLE_CODES,
    ...(drop.length > 0 ? withImplied(drop) : defaultDrops(options)),
  ]);
  const hold = { fix, errorsOnly: drop.length > 0 ? [] : DEFAULT_DROPS.filter((code) => code !== "duplicate") };
  const plan = await planScan({ codes, named: drop, hold }, options, context);
  if (fix.includes("too-long") && plan.settings.maxLength === undefined)
    refuseOption("Cutting long rows needs a maximum length.", "Give one.", setOption("maxLength"));
  if (plan.sources.length > 1) {
    const message = `The config names ${plan.sources.length} datasets, and clean writes one.`;
    const fix = "Name one of them as the data. It keeps its settings.";
    throw new InputError({ code: "bad-option", message, fix, at: { file: plan.data } });
  }
  const model = () => plan.settings.model ?? loadTrainingModel(options, context);
  Object.assign(plan, await filtered(plan.sources, options.where, { model }));
  // By now every input is known, and none can be claimed as an output.
  const [kept, dropped, fixed] = await context.declareOutputs(outputs, options);
  const store = new RowStore<Notes>(await spoolOptions(context));
  try {
    const { once, places, repeats } = await scan(plan, ({ held }) => held && store.add(held), options, context);
    for (const finding of once) context.warn({ ...finding, message: `${finding.message} No row was dropped for it.` });
    const asArray = ext.toLowerCase() === ".json" && plan.sources[0].dataset.format === "json";
    const redacts = codes.has("secret") || fix.includes("secret");
    const tally = await writeCleaned(
      { store, places, repeats, codes, paths: { kept, dropped, fixed }, redacts, asArray },
      context,
    );
    return { trainer: plan.settings.model?.trainer?.info, ...tally, out, dropped_out: droppedOut, fixed_out: fixedOut };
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

function refuseBadUsage({ drop, against }: CleanOptions, extension: string, outputs: string[]): void {
  if (/^\.(parquet|arrow|csv|tsv)$/i.test(extension) || isPacked(extension))
    refuseOption(`clean writes JSONL, not ${extension}.`, "Name a .jsonl file, and convert it afterwards.");
  if (new Set(outputs.map((path) => resolve(path))).size < outputs.length)
    refuseOption("Two of the outputs name the same file.", "Give each its own name.");
  if (drop.includes("overlap") && against.length === 0)
    refuseOption("Dropping overlap needs an evaluation set.", "Name one.", setOption("against"));
}
