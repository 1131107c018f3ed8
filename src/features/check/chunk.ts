// Checks the rows of one chunk. Positions in its result count from the chunk's start.
import type { Finding } from "../../contracts/check";
import type { Problem } from "../../contracts/problem";
import { ProblemLog, type ProblemTally } from "../../contracts/problem-log";
import { Fingerprinter, type Fingerprints, type RepeatSettings } from "../../core/checks/repeats/fingerprints";
import { type CheckSettings, RowChecker } from "../../core/checks/row-checker";
import type { RowBlock } from "../../core/datasets/dataset";
import type { Encoder } from "../../core/encode/encoder";
import { type HeldRows, RowHolder } from "./held-rows";

export interface ScanSettings extends CheckSettings {
  maxProblems: number;
  repeats?: RepeatSettings;
  /** For `clean`: the rows come back with their findings. `errorsOnly` are the codes whose warnings keep a row. */
  hold?: { errorsOnly: string[] };
}

export interface ChunkScan extends ProblemTally {
  numErrors: number;
  numSkipped: number;
  firstUnusable?: Problem;
  /** Faults of the tokenizer and template. Each thread gives its first of each code. */
  once: Finding[];
  lines: Uint32Array;
  fingerprints?: Fingerprints;
  held?: HeldRows;
}

export function chunkScanner(settings: ScanSettings, encoder: Encoder | undefined): (block: RowBlock) => ChunkScan {
  const checker = new RowChecker(settings, encoder);
  const fingerprinter = settings.repeats && new Fingerprinter(settings.repeats);
  const errorsOnly = new Set(settings.hold?.errorsOnly);
  return (block) => {
    const log = new ProblemLog(settings.maxProblems);
    const holder = settings.hold && new RowHolder();
    const lines = new Uint32Array(block.numRows);
    let [numErrors, numSkipped] = [0, 0];
    let firstUnusable: Problem | undefined;
    fingerprinter?.start(block.numRows);
    for (let index = 0; index < block.numRows; index++) {
      const row = block.row(index);
      const { findings, record, passages, unusable } = checker.check(row);
      lines[index] = row.at.line ?? 0;
      if (unusable) numSkipped++;
      firstUnusable ??= unusable;
      const reasons = holder && findings.filter(({ code, severity }) => severity === "error" || !errorsOnly.has(code));
      if (reasons) holder.add(row, reasons);
      else {
        for (const finding of findings) {
          log.add(finding);
          if (finding.severity === "error") numErrors++;
        }
      }
      // A row that is dropped anyway must not take its sound twin with it.
      if (record && !reasons?.length) fingerprinter?.add(index, record, passages);
    }
    const { counts, problems } = log;
    const once = checker.takeOnce();
    return {
      counts,
      problems,
      numErrors,
      numSkipped,
      firstUnusable,
      once,
      lines,
      fingerprints: fingerprinter?.finish(),
      held: holder?.finish(),
    };
  };
}
