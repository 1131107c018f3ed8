// `clean` knows which rows repeat only at the end, and its input may be a pipe. So rows wait on disk.

import { Spill, type SpillOptions } from "../../core/checks/spill";
import type { Row } from "../../core/datasets/dataset";
import { stringifyJson } from "../../json/stringify";
import type { Json } from "../../json/value";
import { type Cause, type Reason, reasonOf } from "../../pass/dropped-rows";
import type { Change } from "../../pass/repair";

export interface Notes {
  reasons: Reason[];
  /** The repaired row as JSON, and what was changed. */
  repair?: { text: string; changes: Change[] };
}

/** One chunk's rows, each ending in its line break. */
export interface HeldRows {
  bytes: Uint8Array;
  ends: Uint32Array;
  /** JSON: the `Notes` of the rows that have any, by their index. */
  notes: string;
}

const [LF, CRLF] = [Buffer.from("\n"), Buffer.from("\r\n")];

export class RowHolder {
  private readonly parts: Uint8Array[] = [];
  private readonly ends: number[] = [];
  private readonly notes: Record<number, Notes> = {};

  add({ bytes, value }: Row, findings: Cause[], repaired?: { row: { value: Json }; changes: Change[] }): void {
    const body = bytes ?? Buffer.from(value === undefined ? "" : stringifyJson(value));
    // A row's bytes are a view of its chunk, where its line ending follows it.
    const end = body.byteOffset + body.length;
    const hasReturn =
      bytes !== undefined && end < bytes.buffer.byteLength && new DataView(bytes.buffer).getUint8(end) === CRLF[0];
    const ending = hasReturn ? CRLF : LF;
    const reasons = findings.map((finding) => ({ ...reasonOf(finding), isRaw: value === undefined }));
    const repair = repaired?.changes.length
      ? { text: stringifyJson(repaired.row.value) + ending, changes: repaired.changes }
      : undefined;
    if (reasons.length > 0 || repair) this.notes[this.ends.length] = { reasons, repair };
    this.parts.push(body, ending);
    this.ends.push((this.ends.at(-1) ?? 0) + body.length + ending.length);
  }

  finish(): HeldRows {
    return {
      bytes: Buffer.concat(this.parts),
      ends: Uint32Array.from(this.ends),
      notes: JSON.stringify(this.notes),
    };
  }
}

export class RowStore {
  private readonly spill: Spill;
  private readonly sizes: [numRows: number, numBytes: number, numNoteBytes: number][] = [];

  constructor(options: SpillOptions) {
    this.spill = new Spill(options);
  }

  add({ bytes, ends, notes }: HeldRows): void {
    const noteBytes = Buffer.from(notes);
    for (const part of [ends, bytes, noteBytes]) this.spill.append(part);
    this.sizes.push([ends.length, bytes.length, noteBytes.length]);
  }

  /** The rows, chunk by chunk. */
  *chunks(): Generator<({ bytes: Buffer } & Notes)[]> {
    let offset = 0;
    const next = <Part extends ArrayBufferView>(part: Part): Part => {
      this.spill.read(part, offset);
      offset += part.byteLength;
      return part;
    };
    for (const [numRows, numBytes, numNoteBytes] of this.sizes) {
      const ends = next(new Uint32Array(numRows));
      const bytes = next(Buffer.allocUnsafe(numBytes));
      const notes: Record<number, Notes> = JSON.parse(next(Buffer.allocUnsafe(numNoteBytes)).toString());
      yield Array.from(ends, (end, index) => ({
        bytes: bytes.subarray(ends[index - 1] ?? 0, end),
        ...(notes[index] ?? { reasons: [] }),
      }));
    }
  }

  close(): void {
    this.spill.close();
  }
}
