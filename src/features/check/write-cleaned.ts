import type { CleanResult } from "../../contracts/check";
import type { CheckCode } from "../../contracts/check-codes";
import type { Control } from "../../contracts/job";
import type { Repeats } from "../../core/checks/repeats/finder";
import { repeatCode, repeatFinding } from "../../core/checks/repeats/findings";
import type { RowPlaces } from "../../core/checks/row-places";
import { FileWriter } from "../../io/file-writer";
import { droppedLine, reasonOf, redacted } from "../../pass/dropped-rows";
import type { RowStore } from "../../pass/row-store";
import type { Notes } from "./held-rows";

export interface Cleaning {
  store: RowStore<Notes>;
  places: RowPlaces;
  repeats?: Repeats;
  codes: ReadonlySet<CheckCode>;
  paths: { kept: string; dropped: string; fixed?: string };
  /** Whether the list of dropped rows must hold no secret. */
  redacts: boolean;
  /** Write the kept rows as one JSON array, as the input was. */
  asArray: boolean;
}

type Tally = Pick<CleanResult, "num_kept" | "num_dropped" | "dropped" | "fixed">;

export async function writeCleaned(
  { store, places, repeats, codes, paths, redacts, asArray }: Cleaning,
  control: Control,
): Promise<Tally> {
  const tally: Tally = { num_kept: 0, num_dropped: 0, dropped: {} };
  const fixed: Record<string, number> = {};
  const [keptFile, droppedFile] = [await FileWriter.open(paths.kept), await FileWriter.open(paths.dropped)];
  const fixedFile = paths.fixed === undefined ? undefined : await FileWriter.open(paths.fixed);
  try {
    let index = 0;
    for (const chunk of store.read()) {
      const kept: Buffer[] = [];
      let [dropped, changed] = ["", ""];
      for (let place = 0, at = 0; place < chunk.sizes.length; at += chunk.sizes[place++]) {
        const bytes = chunk.bytes.subarray(at, at + chunk.sizes[place]);
        const { reasons, repair }: Notes = chunk.notes[place] ?? { reasons: [] };
        const repeat = repeats && repeatCode(repeats, index, codes);
        if (repeat) reasons.push(reasonOf(repeatFinding(repeat, repeats, index, places)));
        if (reasons.length > 0) {
          dropped += droppedLine(redacts ? redacted(bytes.toString()) : bytes.toString(), reasons, places.of(index));
          tally.dropped[reasons[0].code] = (tally.dropped[reasons[0].code] ?? 0) + 1;
          tally.num_dropped++;
        } else {
          const row = repair ? Buffer.from(repair.text) : bytes;
          if (asArray) kept.push(Buffer.from(tally.num_kept === 0 ? "[\n" : ",\n"), row.subarray(0, -1));
          else kept.push(row);
          for (const change of repair?.changes ?? [])
            changed += `${JSON.stringify({ ...places.of(index), ...change })}\n`;
          for (const code of new Set(repair?.changes.map(({ code }) => code))) fixed[code] = (fixed[code] ?? 0) + 1;
          tally.num_kept++;
        }
        index++;
      }
      await Promise.all([
        keptFile.append(Buffer.concat(kept)),
        droppedFile.append(dropped),
        fixedFile?.append(changed),
      ]);
      control.signal.throwIfAborted();
      control.progress({ phase: "Writing rows", done: index, total: places.numRows, unit: "rows" });
    }
    if (asArray) await keptFile.append(tally.num_kept === 0 ? "[]\n" : "\n]\n");
  } finally {
    await Promise.all([keptFile.close(), droppedFile.close(), fixedFile?.close()]);
  }
  return fixedFile ? { ...tally, fixed } : tally;
}
