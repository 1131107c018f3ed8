// The output's lines. They are put together from the JSON in the spool, which is parsed only to change its form.
import type { PairsOptions } from "../../contracts/pairs";
import { answerIn, type Form } from "../../core/comparisons/pair";
import { ByteBuilder } from "../../io/byte-builder";
import { floatText, stringifyJson } from "../../json/stringify";
import type { Comparisons } from "./comparisons";
import { promptJson } from "./entries";
import { marginOf } from "./report";

export interface PairFormat extends Pick<PairsOptions, "format" | "withMargin"> {
  form: Form;
  /** Whether lines have `synthetic` and `model`. All have, or none: `datasets` wants the same columns throughout. */
  withModel: boolean;
}

const [OPEN, CHOSEN, REJECTED, CLOSE] = ["{", ',"chosen":', ',"rejected":', "}\n"].map((text) =>
  new TextEncoder().encode(text),
);

export class LineWriter {
  readonly out = new ByteBuilder();

  constructor(
    private readonly comparisons: Comparisons,
    private readonly pairFormat: PairFormat,
  ) {}

  /** Adds the line of one pair, or of all the pairs of one prompt. */
  write(line: number | number[]): void {
    const { out } = this;
    if (typeof line === "number") {
      this.prompt(line);
      out.append(CHOSEN);
      this.answer(line, true);
      out.append(REJECTED);
      this.answer(line, false);
      this.close((value) => value(line));
      return;
    }
    this.prompt(line[0]);
    line.forEach((entry, place) => {
      out.text(place === 0 ? ',"pairs":[[' : "],[");
      this.answer(entry, true);
      out.text(",");
      this.answer(entry, false);
    });
    out.text("]]");
    this.close((value) => `[${line.map(value)}]`);
  }

  private prompt(entry: number): void {
    const { comparisons, out, pairFormat } = this;
    const { promptAt, promptSize } = comparisons.table.columns;
    out.append(OPEN);
    if (pairFormat.form === comparisons.form) comparisons.spool.copyTo(out, promptAt[entry], promptSize[entry]);
    else out.text(promptJson(pairFormat.form, comparisons.promptOf(entry)));
  }

  private answer(entry: number, isWinner: boolean): void {
    const { comparisons, out, pairFormat } = this;
    const { columns } = comparisons.table;
    const isChosen = isWinner !== Boolean(columns.isSwapped[entry]);
    if (pairFormat.form !== comparisons.form) {
      out.text(stringifyJson(answerIn(pairFormat.form, comparisons.pairOf(entry)[isChosen ? "chosen" : "rejected"])));
    } else if (isChosen) comparisons.spool.copyTo(out, columns.chosenAt[entry], columns.chosenSize[entry]);
    else comparisons.spool.copyTo(out, columns.rejectedAt[entry], columns.rejectedSize[entry]);
  }

  /** `cell` gives a column's JSON from that of each pair's value. */
  private close(cell: (value: (entry: number) => string) => string): void {
    const { table } = this.comparisons;
    const { model } = table.columns;
    if (this.pairFormat.withMargin)
      this.out.text(`,"margin":${cell((entry) => floatText(marginOf(table, entry) || 0))}`);
    if (this.pairFormat.withModel) {
      this.out.text(`,"synthetic":${cell((entry) => String(model[entry] > 0))}`);
      this.out.text(`,"model":${cell((entry) => JSON.stringify(table.names[model[entry]]))}`);
    }
    this.out.append(CLOSE);
  }
}
