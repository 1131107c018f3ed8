// Takes in the chunks of all sources, and settles what becomes of each row.
import type { Finding } from "../../contracts/check";
import type { CheckCode } from "../../contracts/check-codes";
import { describePosition } from "../../contracts/errors";
import type { Problem } from "../../contracts/problem";
import { rebase } from "../../contracts/problem-log";
import { RepeatFinder } from "../../core/checks/repeats/finder";
import { repeatCode, repeatFinding } from "../../core/checks/repeats/findings";
import type { RepeatSettings } from "../../core/checks/repeats/fingerprints";
import { RowPlaces } from "../../core/checks/row-places";
import type { SpoolOptions } from "../../io/spool";
import { type Reason, reasonOf } from "../../pass/dropped-rows";
import { noUsableRow, type PassRun } from "../../pass/pass-run";
import type { JobContext } from "../../worker/context";
import { Fate, type MixStore } from "./held-rows";
import type { MixChunk } from "./mix-pass";
import type { NamedSource } from "./open-sources";
import { keepRelatedTogether, type Span } from "./split";

export interface GatherPlan {
  sources: NamedSource[];
  codes: CheckCode[];
  /** What the rows' fingerprints hold, and which repeats are dropped. */
  fingerprints?: RepeatSettings;
  repeats?: RepeatSettings;
}

export type GatheredSource = NamedSource & Span & { lacksMask: boolean; numUsable: number; firstError?: Problem };

export interface Gathered {
  sources: GatheredSource[];
  fates: Uint8Array;
  places: RowPlaces;
  holdsBytes: boolean;
  /** For a row that is a repeat or a leak. */
  reasonOf(row: number): Reason;
}

export async function gather(
  plan: GatherPlan,
  rows: PassRun<MixChunk>,
  { store, spool, isSplit }: { store: MixStore; spool: SpoolOptions; isSplit: boolean },
  context: JobContext,
): Promise<Gathered> {
  const sources = plan.sources.map(
    (source): GatheredSource => ({ ...source, start: 0, end: 0, lacksMask: false, numUsable: 0 }),
  );
  const finder = plan.fingerprints && new RepeatFinder(plan.fingerprints, spool);
  const places = new RowPlaces();
  const once = new Map<CheckCode, Finding>();
  const pieces: Uint8Array[] = [];
  let holdsBytes = false;
  try {
    for await (const { result, origin, rows: counts, source: index } of rows) {
      const source = sources[index];
      if (source.end === 0) source.start = store.numRows;
      store.add(result.held);
      places.add(origin, result.lines);
      pieces.push(result.fates);
      if (result.fingerprints) finder?.add(result.fingerprints);
      source.end = store.numRows;
      source.lacksMask ||= result.lacksMask;
      source.numUsable += counts.numUsed + counts.numDropped;
      const error = counts.problems.find(({ severity }) => severity === "error");
      source.firstError ??= error && { ...error, at: rebase(error.at, origin) };
      holdsBytes ||= result.holdsBytes;
      for (const finding of result.once)
        if (!once.has(finding.code)) once.set(finding.code, { ...finding, at: rebase(finding.at, origin) });
    }
    for (const { numUsable, data, firstError } of sources) if (numUsable === 0) throw noUsableRow(data, firstError);
    for (const finding of once.values())
      context.warn({ ...finding, message: `${finding.message} No row was dropped for it.` });

    const fates = Buffer.concat(pieces.splice(0));
    const leaks =
      finder && isSplit ? await keepRelatedTogether(fates, sources, finder, context) : new Map<number, number>();
    for (const row of leaks.keys()) fates[row] = Fate.leak;
    const codes = new Set(plan.codes);
    const repeats = plan.repeats && (await finder?.find(context, plan.repeats));
    for (let row = 0; repeats && row < fates.length; row++)
      if (repeatCode(repeats, row, codes)) fates[row] = Fate.repeat;
    const reason = (row: number): Reason => {
      const code = repeats && repeatCode(repeats, row, codes);
      if (code) return reasonOf(repeatFinding(code, repeats, row, places));
      const related = describePosition(places.of(leaks.get(row) as number));
      return { code: "leak", message: `The row is like ${related}, which is on the other side of the split.` };
    };
    return { sources, fates, places, holdsBytes, reasonOf: reason };
  } finally {
    finder?.close();
  }
}
