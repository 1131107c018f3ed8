// What is known of every comparison but its texts, in typed arrays: about 110 bytes each, however long the texts are.
import { DROP_REASONS, type DropReason } from "../../contracts/pair-reasons";
import type { Position } from "../../contracts/problem";
import type { Origin } from "../../contracts/problem-log";

export const Kind = { pair: 0, scored: 1, demonstration: 2, generation: 3, nothing: 4, listed: 5 } as const;
/** What the trainer's maximum length does to a pair. */
export const Cut = { none: 0, cut: 1, identical: 2 } as const;

export const KEPT = 0;
const REASONS = Object.keys(DROP_REASONS) as DropReason[];
export const Reason = Object.fromEntries(REASONS.map((name, place) => [name, place + 1])) as Record<DropReason, number>;
export const reasonName = (code: number): DropReason | undefined => REASONS[code - 1];

/**
 * A key is 48 bits of a text's hash; a prompt has two, since it is compared with all others. `At` and `Size` place the
 * text's JSON in the spool, in bytes, and `Length` is in characters. An entry with one answer keeps it as `chosen`.
 */
const COLUMNS = {
  promptKey: Float64Array,
  promptKey2: Float64Array,
  promptAt: Float64Array,
  promptSize: Uint32Array,
  chosenKey: Float64Array,
  chosenAt: Float64Array,
  chosenSize: Uint32Array,
  chosenLength: Uint32Array,
  rejectedKey: Float64Array,
  rejectedAt: Float64Array,
  rejectedSize: Uint32Array,
  rejectedLength: Uint32Array,
  /** NaN where there is none. For a scored answer, its score. */
  margin: Float64Array,
  row: Uint32Array,
  /** The row of the rejected answer, where that is another row of the data. */
  otherRow: Uint32Array,
  line: Uint32Array,
  /** Places in `names`, whose first is the empty name. */
  file: Uint32Array,
  model: Uint32Array,
  kind: Uint8Array,
  reason: Uint8Array,
  cut: Uint8Array,
  isSwapped: Uint8Array,
};
type ColumnName = keyof typeof COLUMNS;
type Columns = { [Name in ColumnName]: InstanceType<(typeof COLUMNS)[Name]> };
const COLUMN_NAMES = Object.keys(COLUMNS) as ColumnName[];

function columnsOf(make: (name: ColumnName) => Columns[ColumnName]): Columns {
  return Object.fromEntries(COLUMN_NAMES.map((name) => [name, make(name)])) as Columns;
}

/** A table as plain data that can cross threads. */
export interface TablePart {
  size: number;
  columns: Columns;
  names: string[];
}

export class PairTable {
  size = 0;
  /** Replaced when the table grows: do not hold it across `add`. */
  columns: Columns = columnsOf((name) => new COLUMNS[name](256));
  readonly names: string[] = [""];
  /** By reason, the dropped pairs that have no entry. */
  readonly numUnlisted = new Float64Array(256);
  private readonly places = new Map([["", 0]]);

  /** Adds an entry that is all zeros, and gives its number. */
  add(): number {
    this.reserve(1);
    return this.size++;
  }

  /** Adds an entry that equals another. */
  copy(entry: number): number {
    const added = this.add();
    for (const name of COLUMN_NAMES) this.columns[name][added] = this.columns[name][entry];
    return added;
  }

  placeOf(name: string): number {
    if (!this.places.has(name)) this.places.set(name, this.names.push(name) - 1);
    return this.places.get(name) as number;
  }

  positionOf(entry: number): Position {
    const { file, row, line } = this.columns;
    return { file: this.names[file[entry]], row: row[entry], ...(line[entry] ? { line: line[entry] } : {}) };
  }

  isKeptPair(entry: number): boolean {
    return this.columns.kind[entry] === Kind.pair && this.columns.reason[entry] === KEPT;
  }

  /** Names a pair by its texts alone, the way round that the source has them. */
  idOf(entry: number): string {
    const { promptKey, promptKey2, chosenKey, rejectedKey } = this.columns;
    return [promptKey, promptKey2, chosenKey, rejectedKey]
      .map((key) => key[entry].toString(16).padStart(12, "0"))
      .join("");
  }

  toPart(): TablePart {
    return { size: this.size, columns: columnsOf((name) => this.columns[name].slice(0, this.size)), names: this.names };
  }

  /** Adds a chunk's entries, whose texts start at `textsAt` in the spool. */
  append(part: TablePart, textsAt: number, origin: Omit<Origin, "file">): void {
    this.reserve(part.size);
    for (const name of COLUMN_NAMES) this.columns[name].set(part.columns[name], this.size);
    const places = part.names.map((name) => this.placeOf(name));
    const { promptAt, chosenAt, rejectedAt, row, line, file, model } = this.columns;
    for (const end = this.size + part.size; this.size < end; this.size++) {
      const entry = this.size;
      promptAt[entry] += textsAt;
      chosenAt[entry] += textsAt;
      rejectedAt[entry] += textsAt;
      row[entry] += origin.rowsBefore;
      if (line[entry]) line[entry] += origin.linesBefore;
      file[entry] = places[file[entry]];
      model[entry] = places[model[entry]];
    }
  }

  private reserve(count: number): void {
    if (this.size + count <= this.columns.row.length) return;
    const capacity = Math.ceil((this.size + count) * 1.5);
    this.columns = columnsOf((name) => {
      const grown = new COLUMNS[name](capacity);
      grown.set(this.columns[name]);
      return grown;
    });
  }
}
