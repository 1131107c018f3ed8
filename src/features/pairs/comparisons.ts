import type { Origin } from "../../contracts/problem-log";
import type { Form, Pair, Prompt, Side } from "../../core/comparisons/pair";
import { ByteBuilder } from "../../io/byte-builder";
import { Spool } from "../../io/spool";
import { parseJson } from "../../json/parse";
import type { JsonObject } from "../../json/value";
import type { EntryBatch } from "./entries";
import { KEPT, Kind, PairTable } from "./table";

/** All that the data holds, dropped or not: the table in memory, and the texts in a spool, in one form. */
export class Comparisons {
  readonly table = new PairTable();
  readonly spool: Spool;
  private readonly scratch = new ByteBuilder();

  constructor(
    readonly form: Form,
    spoolFolder: string,
  ) {
    this.spool = new Spool({ folder: spoolFolder });
  }

  add({ part, texts }: EntryBatch, origin: Omit<Origin, "file"> = { rowsBefore: 0, linesBefore: 0 }): void {
    this.table.append(part, this.spool.append(texts), origin);
  }

  /** Adds a pair of two entries' chosen answers, which stands at the winner's row. */
  join(winner: number, loser: number): number {
    const entry = this.table.copy(winner);
    const { columns } = this.table;
    columns.kind[entry] = Kind.pair;
    columns.reason[entry] = KEPT;
    columns.margin[entry] = NaN;
    columns.cut[entry] = 0;
    columns.model[entry] = columns.model[loser];
    columns.otherRow[entry] = columns.kind[loser] === Kind.scored ? columns.row[loser] : 0;
    columns.rejectedKey[entry] = columns.chosenKey[loser];
    columns.rejectedAt[entry] = columns.chosenAt[loser];
    columns.rejectedSize[entry] = columns.chosenSize[loser];
    columns.rejectedLength[entry] = columns.chosenLength[loser];
    return entry;
  }

  private textAt(offset: number, size: number): string {
    this.scratch.size = 0;
    this.spool.copyTo(this.scratch, offset, size);
    return this.scratch.bytes.toString("utf8", 0, size);
  }

  promptOf(entry: number): Prompt {
    const { promptAt, promptSize } = this.table.columns;
    if (promptSize[entry] === 0) return { prompt: "" };
    const { prompt, ...context } = parseJson(`{${this.textAt(promptAt[entry], promptSize[entry])}}`) as JsonObject;
    return { prompt: prompt as Side, context: Object.keys(context).length > 0 ? context : undefined };
  }

  /** The way round that the source has it. A text that the entry lacks is empty. */
  pairOf(entry: number): Pair {
    const { chosenAt, chosenSize, rejectedAt, rejectedSize } = this.table.columns;
    const answer = (at: number, size: number): Side => (size === 0 ? "" : (parseJson(this.textAt(at, size)) as Side));
    return {
      ...this.promptOf(entry),
      chosen: answer(chosenAt[entry], chosenSize[entry]),
      rejected: answer(rejectedAt[entry], rejectedSize[entry]),
    };
  }
}
