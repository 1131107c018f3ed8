// Checks the rows of one chunk. Positions in its result count from the chunk's start.

import type { Finding } from "../../contracts/check";
import type { CheckCode } from "../../contracts/check-codes";
import type { Problem } from "../../contracts/problem";
import { type FindingGroup, FindingLog } from "../../core/checks/finding-log";
import { Fingerprinter, type Fingerprints, type RepeatSettings } from "../../core/checks/repeats/fingerprints";
import { type CheckSettings, RowChecker } from "../../core/checks/row-checker";
import { createEncoder, type EncoderSpec } from "../../core/encode/create";
import { traitsOf } from "../../model/traits";
import type { ChunkRows } from "../../pass/chunk-rows";
import { FILTERED_OUT } from "../../pass/dropped-rows";
import { definePass } from "../../pass/pass";
import { createRepairer } from "../../pass/repair";
import { readRow, rowToCheck } from "../../pass/row";
import type { HeldRows } from "../../pass/row-store";
import { RowHolder } from "./held-rows";

export interface ScanSettings extends CheckSettings {
  model?: EncoderSpec;
  maxProblems: number;
  repeats?: RepeatSettings;
  assetsFolder: string;
  /** For `clean`: the rows come back with their findings. `errorsOnly` are the codes whose warnings keep a row. */
  hold?: { errorsOnly: string[]; fix: CheckCode[] };
}

export interface ChunkScan {
  groups: FindingGroup[];
  /** Faults of the tokenizer and template. Each thread gives its first of each code. */
  once: Finding[];
  lines: Uint32Array;
  fingerprints?: Fingerprints;
  held?: HeldRows;
}

export const checkPass = definePass({
  job: "check",
  phase: "Checking rows",
  async start(settings: ScanSettings) {
    const encoder = settings.model && (await createEncoder(settings.model));
    const served = await encoder?.trainer?.served();
    const checker = new RowChecker(settings, encoder, () => encoder && traitsOf(encoder), served);
    const fingerprinter = settings.repeats && new Fingerprinter(settings.repeats, settings.assetsFolder);
    const errorsOnly = new Set(settings.hold?.errorsOnly);
    const { fix = [] } = settings.hold ?? {};
    const repair = fix.length > 0 ? createRepairer(fix, settings, encoder) : undefined;
    const chunk = (rows: ChunkRows): ChunkScan => {
      const { block, reading: shape } = rows;
      const log = new FindingLog(settings.maxProblems);
      const holder = settings.hold && new RowHolder();
      const lines = new Uint32Array(block.numRows);
      fingerprinter?.start(block.numRows);
      for (const index of holder ? lines.keys() : rows.indexes()) {
        const given = block.row(index);
        lines[index] = given.at.line ?? 0;
        if (rows.isFilteredOut(index)) {
          holder?.add(given, [{ ...FILTERED_OUT, at: given.at }]);
          continue;
        }
        const read = readRow(given, shape);
        const repaired = read.problem ? undefined : repair?.(read, shape);
        const row = repaired?.row ?? read;
        if (row.problem) rows.skip(row.problem);
        const checked = row.problem ? undefined : rowToCheck(row, encoder);
        const { findings, passages } = checked
          ? checker.check(checked, shape)
          : {
              findings: checker.checkUnreadable(
                row.problem as Problem,
                given.value ?? Buffer.from(given.bytes ?? []).toString(),
              ),
              passages: [],
            };
        const reasons =
          holder && findings.filter(({ code, severity }) => severity === "error" || !errorsOnly.has(code));
        if (reasons) holder.add(given, reasons, repaired);
        else for (const finding of findings) log.add(finding);
        // A row that is dropped for another fault must not count as the first of its duplicates.
        if (checked && !checked.unread && !reasons?.length) fingerprinter?.add(index, checked, passages);
      }
      const groups = [...log.groups.values()];
      return { groups, once: checker.takeOnce(), lines, fingerprints: fingerprinter?.finish(), held: holder?.finish() };
    };
    return { chunk };
  },
});
