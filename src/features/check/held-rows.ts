// The rows of a chunk as `clean` holds them, each ending in its line break.

import type { Row } from "../../core/datasets/dataset";
import { stringifyJson } from "../../json/stringify";
import type { Json } from "../../json/value";
import { type Cause, type Reason, reasonOf } from "../../pass/dropped-rows";
import type { Change } from "../../pass/repair";
import type { HeldRows } from "../../pass/row-store";

export interface Notes {
  reasons: Reason[];
  /** The repaired row as JSON, and what was changed. */
  repair?: { text: string; changes: Change[] };
}

const [LF, CRLF] = [Buffer.from("\n"), Buffer.from("\r\n")];

export class RowHolder {
  private readonly parts: Uint8Array[] = [];
  private readonly sizes: number[] = [];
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
    if (reasons.length > 0 || repair) this.notes[this.sizes.length] = { reasons, repair };
    this.parts.push(body, ending);
    this.sizes.push(body.length + ending.length);
  }

  finish(): HeldRows {
    return {
      bytes: Buffer.concat(this.parts),
      sizes: Uint32Array.from(this.sizes),
      notes: JSON.stringify(this.notes),
    };
  }
}
