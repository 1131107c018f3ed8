// `clean` knows which rows repeat only at the end, and its input may be a pipe. So rows wait on disk.
import type { Finding } from "../../contracts/check";
import { Spill, type SpillOptions } from "../../core/checks/spill";
import type { Row } from "../../core/datasets/dataset";
import { stringifyJson } from "../../json/stringify";

export interface Reason extends Pick<Finding, "code" | "message"> {
  path?: string;
  /** The row's bytes are no JSON. */
  isRaw?: boolean;
}

/** One chunk's rows, each ending in its line break. */
export interface HeldRows {
  bytes: Uint8Array;
  ends: Uint32Array;
  /** JSON: the reasons of the rows that have any, by their index. */
  reasons: string;
}

const [LF, CRLF] = [Buffer.from("\n"), Buffer.from("\r\n")];

export function reasonOf({ code, message, at }: Finding): Reason {
  return { code, message, path: at.path };
}

export class RowHolder {
  private readonly parts: Uint8Array[] = [];
  private readonly ends: number[] = [];
  private readonly reasons: Record<number, Reason[]> = {};

  add({ bytes, value }: Row, findings: Finding[]): void {
    const body = bytes ?? Buffer.from(value === undefined ? "" : stringifyJson(value));
    // A row's bytes are a view of its chunk, where its line ending follows it.
    const end = body.byteOffset + body.length;
    const hasReturn =
      bytes !== undefined && end < bytes.buffer.byteLength && new DataView(bytes.buffer).getUint8(end) === CRLF[0];
    const ending = hasReturn ? CRLF : LF;
    if (findings.length > 0)
      this.reasons[this.ends.length] = findings.map((finding) => ({
        ...reasonOf(finding),
        isRaw: value === undefined,
      }));
    this.parts.push(body, ending);
    this.ends.push((this.ends.at(-1) ?? 0) + body.length + ending.length);
  }

  finish(): HeldRows {
    return {
      bytes: Buffer.concat(this.parts),
      ends: Uint32Array.from(this.ends),
      reasons: JSON.stringify(this.reasons),
    };
  }
}

export class RowStore {
  private readonly spill: Spill;
  private readonly sizes: [numRows: number, numBytes: number, numReasonBytes: number][] = [];

  constructor(options: SpillOptions) {
    this.spill = new Spill(options);
  }

  add({ bytes, ends, reasons }: HeldRows): void {
    const reasonBytes = Buffer.from(reasons);
    for (const part of [ends, bytes, reasonBytes]) this.spill.append(part);
    this.sizes.push([ends.length, bytes.length, reasonBytes.length]);
  }

  /** The rows, chunk by chunk. */
  *chunks(): Generator<{ bytes: Buffer; reasons: Reason[] }[]> {
    let offset = 0;
    const next = <Part extends ArrayBufferView>(part: Part): Part => {
      this.spill.read(part, offset);
      offset += part.byteLength;
      return part;
    };
    for (const [numRows, numBytes, numReasonBytes] of this.sizes) {
      const ends = next(new Uint32Array(numRows));
      const bytes = next(Buffer.allocUnsafe(numBytes));
      const reasons: Record<number, Reason[]> = JSON.parse(next(Buffer.allocUnsafe(numReasonBytes)).toString());
      yield Array.from(ends, (end, index) => ({
        bytes: bytes.subarray(ends[index - 1] ?? 0, end),
        reasons: reasons[index] ?? [],
      }));
    }
  }

  close(): void {
    this.spill.close();
  }
}
