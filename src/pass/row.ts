// One row's way to a record and to tokens. Jobs take it through `ChunkRows`, and views take it a row at a time.

import { dirname } from "node:path";
import type { Position, Problem } from "../contracts/problem";
import type { RowToCheck } from "../core/checks/row-checker";
import type { Row } from "../core/datasets/dataset";
import { namesOfLosses } from "../core/encode/audit";
import type { Encoded, EncodeOptions, Encoder } from "../core/encode/encoder";
import { uncountedMedia } from "../core/encode/images";
import { mayNameFiles } from "../core/media/placement";
import { columnsLeftOut } from "../core/records/left-out";
import { unfollowedIn } from "../core/records/loss";
import { toRecord } from "../core/records/read";
import { type DataRecord, type Example, examplesOf } from "../core/records/record";
import { foldSystem } from "../core/records/rewrite";
import type { Shape } from "../core/records/shape";

export type ValueRow = Row & { problem?: undefined };

export type RecordRow = ValueRow & {
  record: DataRecord;
  /** What was read leniently, and a trainer would not read so. */
  mends: string[];
  /** Under a trainer, which has the last word on a row: Tokenloom has no reading of it, and `record` is empty. */
  unread?: true;
  shape?: Shape;
  /** Columns with content that is not in the record. */
  leftOut?: string[];
};

/** `sides` has the row's one sequence, or a pair's chosen and rejected. */
export type EncodedRow = RecordRow & {
  sides: Encoded[];
  /** Why the trainer leaves the row out. It may then have no sides. */
  dropped?: Problem;
  notes?: Problem[];
};

export interface UnusableRow {
  problem: Problem;
  /** Where the template raised, if it has a file of its own. */
  templateAt?: { file: string; line: number };
  /** Which of the record's examples could not be encoded. */
  sideIndex?: number;
}

export function placeIn({ at }: { at: Position }, path: string | undefined): Position {
  return path ? { ...at, path } : at;
}

export function readRow(row: Row, shape: Shape): RecordRow | UnusableRow {
  if (row.problem) return row;
  const outcome = toRecord(row.value, shape);
  if ("record" in outcome) noteMediaFolder(outcome.record, row.at.file);
  if (shape.trainerDataset !== undefined) {
    const read = "problem" in outcome ? ({ record: { kind: "text", text: "" }, unread: true } as const) : outcome;
    // What Tokenloom mends, the trainer does not.
    return { at: row.at, bytes: row.bytes, value: row.value, ...read, mends: [], shape };
  }
  if ("problem" in outcome) return { problem: { ...outcome.problem, at: placeIn(row, outcome.path) } };
  const { at, bytes, value } = row;
  const { record, mends } = outcome;
  return { at, bytes, value, record, mends, leftOut: columnsLeftOut(value, shape, record) };
}

const FOLD_SYSTEM: Pick<Problem, "fix" | "action"> = {
  fix: "Move the system turn into the user's.",
  action: { kind: "run-job", job: "convert", options: { foldSystem: true } },
};

function helpsToFold({ code, action }: Omit<Problem, "at">, example: Example, encoder: Encoder): boolean {
  if (code !== "template-error" || action || example.kind !== "conversation") return false;
  const folded = foldSystem(example);
  return folded !== example && "text" in encoder.render(folded);
}

function noteMediaFolder(record: DataRecord, file: string): void {
  for (const example of examplesOf(record)) {
    if (example.kind !== "tokenized" && mayNameFiles(example)) example.mediaFolder = dirname(file);
  }
}

export function encodeRow(row: RecordRow, encoder: Encoder, options?: EncodeOptions): EncodedRow | UnusableRow {
  const { at, bytes, value, record, shape } = row;
  if (encoder.trainer && shape) {
    const outcome = encoder.trainer.encodeRow({ value, shape, record: row.unread ? undefined : record }, options);
    if ("problem" in outcome)
      return { ...outcome, problem: { ...outcome.problem, at: placeIn(row, outcome.path) }, sideIndex: 0 };
    const { sides, dropped, notes } = outcome;
    for (const [index, example] of examplesOf(record).entries()) {
      const side = sides[index];
      if (!side || example.kind === "tokenized" || !example.media || side.images || side.mediaFaults) continue;
      const cause = encoder.images.cause ?? "Tokenloom does not follow this trainer's handling of them";
      side.mediaFaults = uncountedMedia(example.media, cause);
    }
    const placed = { dropped: dropped && { ...dropped, at }, notes: notes?.map((note) => ({ ...note, at })) };
    return { at, bytes, value, record: outcome.record ?? record, mends: [], sides, ...placed };
  }
  const sides: Encoded[] = [];
  let { mends } = row;
  // Spelled out, since a spread with one more key costs as much as rendering a short row.
  const mending: Record<keyof EncodeOptions, boolean | undefined> = {
    generationPrompt: options?.generationPrompt,
    defer: options?.defer,
    spans: options?.spans,
    mend: true,
  };
  for (const example of examplesOf(record)) {
    const encoded = encoder.encode(example, mending);
    if ("problem" in encoded) {
      const remedy = helpsToFold(encoded.problem, example, encoder) && FOLD_SYSTEM;
      return { ...encoded, problem: { ...encoded.problem, ...remedy, at }, sideIndex: sides.length };
    }
    if (encoded.mends.length > 0) mends = [...new Set([...mends, ...encoded.mends])];
    sides.push(encoded);
  }
  return { at, bytes, value, record, mends, leftOut: row.leftOut, sides };
}

/** The checks go on with a row that cannot be encoded. With no encoder they get the record alone. */
export function rowToCheck(read: RecordRow, encoder?: Encoder): RowToCheck {
  const row: (RecordRow & Partial<EncodedRow>) | UnusableRow = encoder
    ? encodeRow(read, encoder, { defer: !encoder.trainer })
    : read;
  const { at, value, record, unread, leftOut } = read;
  if (row.problem) return { at, value, record, unread, leftOut, failure: row, warnings: warningsOf(read) };
  const sideIndex = row.sides?.findIndex(({ rawFailure }) => rawFailure) ?? -1;
  const raw = row.sides?.[sideIndex]?.rawFailure;
  const failure = raw && { problem: { ...raw, at }, sideIndex };
  return {
    at,
    value,
    record: row.record,
    leftOut,
    unread: unread && !row.sides?.length,
    sides: row.sides,
    failure,
    warnings: warningsOf(row),
  };
}

export function sideName(index: number, { sides }: EncodedRow): "chosen" | "rejected" | undefined {
  return sides.length === 1 ? undefined : index === 0 ? "chosen" : "rejected";
}

/** What every job and view says of a row that it uses. */
export function warningsOf(row: RecordRow & Partial<EncodedRow>): Problem[] {
  const { at, record, mends, leftOut, sides, notes = [], dropped } = row;
  const warnings = dropped ? [dropped, ...notes] : [...notes];
  const raw = sides?.find(({ rawFailure }) => rawFailure)?.rawFailure;
  if (raw) warnings.push({ ...raw, at });
  if (mends.length > 0) warnings.push({ code: "row-mended", severity: "warning", message: mends.join(" "), at });
  if (record.kind !== "tokenized" && !isWellFormed(record)) {
    warnings.push({
      code: "lone-surrogate",
      severity: "warning",
      message:
        "The row holds half of a character (a lone surrogate), which counts as U+FFFD. Python's tokenizers refuse it.",
      fix: "Mend the text; it was probably cut inside an emoji.",
      at,
    });
  }
  for (const { cause: _cause, place, ...fault } of sides?.flatMap(({ mediaFaults }) => mediaFaults ?? []) ?? []) {
    if (warnings.some(({ code }) => code === fault.code)) continue;
    warnings.push({ ...fault, at: placeIn(row, place && "path" in place ? place.path : undefined) });
  }
  const [first, second] = sides ? examplesOf(record) : [];
  const unfollowed = (first && unfollowedIn(first)[0]) ?? (second && unfollowedIn(second)[0]);
  if (unfollowed) warnings.push({ code: "loss-not-followed", severity: "warning", message: unfollowed.what, at });
  if (record.kind === "tokenized" && sides?.[0]?.labels) {
    const message = "Some labels differ from the ids in their places, as shifted labels do. They are kept as they are.";
    warnings.push({
      code: "shifted-labels",
      severity: "warning",
      message,
      action: { kind: "run-job", job: "check" },
      at,
    });
  }
  if (leftOut || sides?.some(({ lost }) => lost)) {
    const names = new Set(examplesOf(record).flatMap((example, index) => namesOfLosses(example, sides?.[index]?.lost)));
    const message = leftOut
      ? `The column "${leftOut[0]}" is left out.`
      : `The template leaves out ${[...names].join(", ")}.`;
    warnings.push({
      code: "content-dropped",
      severity: "warning",
      message,
      action: { kind: "run-job", job: "check" },
      at,
    });
  }
  return warnings;
}

function isWellFormed(value: unknown): boolean {
  if (typeof value === "string") return value.isWellFormed();
  if (Array.isArray(value)) return value.every(isWellFormed);
  if (typeof value !== "object" || ArrayBuffer.isView(value)) return true;
  for (const key in value) if (!isWellFormed(value[key as keyof object])) return false;
  return true;
}
