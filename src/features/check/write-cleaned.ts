import { open } from "node:fs/promises";
import type { CleanResult } from "../../contracts/check";
import type { CheckCode } from "../../contracts/check-codes";
import type { Control } from "../../contracts/job";
import type { Position } from "../../contracts/problem";
import type { Repeats } from "../../core/checks/repeats/finder";
import { repeatCode, repeatFinding } from "../../core/checks/repeats/findings";
import type { RowPlaces } from "../../core/checks/row-places";
import { type Reason, type RowStore, reasonOf } from "./held-rows";

export interface Cleaning {
  store: RowStore;
  places: RowPlaces;
  repeats?: Repeats;
  codes: ReadonlySet<CheckCode>;
  paths: { kept: string; dropped: string };
  /** Write the kept rows as one JSON array, as the input was. */
  asArray: boolean;
}

type Tally = Pick<CleanResult, "num_kept" | "num_dropped" | "dropped">;

export async function writeCleaned(
  { store, places, repeats, codes, paths, asArray }: Cleaning,
  control: Control,
): Promise<Tally> {
  const tally: Tally = { num_kept: 0, num_dropped: 0, dropped: {} };
  const [keptFile, droppedFile] = [await open(paths.kept, "w"), await open(paths.dropped, "w")];
  try {
    let index = 0;
    for (const rows of store.chunks()) {
      const kept: Buffer[] = [];
      let dropped = "";
      for (const { bytes, reasons } of rows) {
        if (repeats && repeatCode(repeats, index, codes)) reasons.push(reasonOf(repeatFinding(repeats, index, places)));
        if (reasons.length > 0) {
          dropped += droppedLine(bytes, reasons, places.of(index));
          tally.dropped[reasons[0].code] = (tally.dropped[reasons[0].code] ?? 0) + 1;
          tally.num_dropped++;
        } else {
          if (asArray) kept.push(Buffer.from(tally.num_kept === 0 ? "[\n" : ",\n"), bytes.subarray(0, -1));
          else kept.push(bytes);
          tally.num_kept++;
        }
        index++;
      }
      await Promise.all([keptFile.appendFile(Buffer.concat(kept)), droppedFile.appendFile(dropped)]);
      control.signal.throwIfAborted();
      control.progress({ phase: "Writing rows", done: index, total: places.numRows, unit: "rows" });
    }
    if (asArray) await keptFile.appendFile(tally.num_kept === 0 ? "[]\n" : "\n]\n");
  } finally {
    await Promise.all([keptFile.close(), droppedFile.close()]);
  }
  return tally;
}

/** The row goes in as it was written, under `data`; one that is no JSON goes in as a string, under `raw`. */
function droppedLine(bytes: Buffer, reasons: Reason[], at: Position): string {
  const text = bytes.toString().replace(/\r?\n$/, "");
  const [{ code, message, path, isRaw }, ...others] = reasons;
  const head = JSON.stringify({
    ...at,
    reason: code,
    path,
    message,
    other_reasons: others.length > 0 ? others.map((other) => other.code) : undefined,
  });
  return `${head.slice(0, -1)},${isRaw ? `"raw":${JSON.stringify(text)}` : `"data":${text}`}}\n`;
}
