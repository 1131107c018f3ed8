// Turns what rows hold into entries of a table, and their texts into JSON for the spool.
import { hash } from "node:crypto";
import type { DropReason } from "../../contracts/pair-reasons";
import type { PairsOptions } from "../../contracts/pairs";
import type { Position } from "../../contracts/problem";
import { ProblemLog, type ProblemTally } from "../../contracts/problem-log";
import { stringifyJson } from "../../json/stringify";
import type { RowBlock } from "../datasets/dataset";
import { ByteBuilder } from "./byte-builder";
import { answerIn, type Form, identityOf, isBlank, type Prompt, plainText, promptIn, type Side } from "./pair";
import { type Item, NoContext, type SourceRules } from "./sources/item";
import { itemsOfRow, problemOf } from "./sources/row-items";
import type { GenerationSource, Source } from "./sources/source";
import { KEPT, Kind, PairTable, Reason, type TablePart } from "./table";
import type { CutCheck } from "./truncation";

export type EntryRules = SourceRules & Pick<PairsOptions, "keep" | "maxProblems"> & { form: Form };

export interface EntryBatch {
  part: TablePart;
  texts: Uint8Array;
}

export interface BlockEntries extends EntryBatch {
  tally: ProblemTally;
  /** The rows of each split that was not asked for. */
  otherSplits: Map<string, number>;
}

interface StoredText {
  key: number;
  key2: number;
  at: number;
  size: number;
  length: number;
  isBlank: boolean;
}

const ASTRAL = /[\ud800-\udbff][\udc00-\udfff]/g;
const lengthInCharacters = (text: string): number => text.length - (text.match(ASTRAL)?.length ?? 0);

/** The members that open a line of output. */
export function promptJson(form: Form, { prompt, context }: Prompt): string {
  const members = context && form === "conversational" ? `,${stringifyJson(context).slice(1, -1)}` : "";
  return `"prompt":${stringifyJson(promptIn(form, prompt))}${members}`;
}

export class EntryWriter {
  private table = new PairTable();
  private readonly texts = new ByteBuilder();
  /** The pairs of one row share their prompt and their answers, which are stored once. */
  private readonly prompts = new Map<Side, StoredText>();
  private readonly answers = new Map<Side, StoredText>();

  constructor(
    private readonly rules: EntryRules,
    private readonly checkCut?: CutCheck,
  ) {}

  readBlock(block: RowBlock, source: Source | GenerationSource): BlockEntries {
    const log = new ProblemLog(this.rules.maxProblems);
    const otherSplits = new Map<string, number>();
    for (let index = 0; index < block.numRows; index++) {
      const row = block.row(index);
      let items = itemsOfRow(row, source, this.rules);
      if (Array.isArray(items) && items.some((item) => item.kind !== "nothing" && isBlank(item.prompt))) {
        items = problemOf(new NoContext(""), row);
      }
      if (!Array.isArray(items)) {
        log.add(items);
        items = [{ kind: "nothing", dropped: items.code === "no-context" ? "no-context" : "unreadable" }];
        // The data's rows are accounted for; those of a file of generations are only reported.
        if (source.name === "generations") continue;
      }
      const [first = { kind: "nothing", dropped: "no-comparison" }] = items;
      if (first.kind === "nothing" && first.split !== undefined) {
        otherSplits.set(first.split, (otherSplits.get(first.split) ?? 0) + 1);
      }
      this.addRow(items.length > 0 ? items : [first], row.at);
    }
    return { ...this.take(), tally: { counts: log.counts, problems: log.problems }, otherSplits };
  }

  addRow(items: Item[], at: Position): void {
    for (const item of items) {
      const entry = this.table.add();
      const { columns } = this.table;
      columns.kind[entry] = Kind[item.kind];
      columns.row[entry] = at.row ?? 0;
      columns.line[entry] = at.line ?? 0;
      columns.file[entry] = this.table.placeOf(at.file);
      const reason = item.kind === "nothing" ? item.dropped : this.fill(entry, item);
      columns.reason[entry] = reason ? Reason[reason] : KEPT;
    }
    this.prompts.clear();
    this.answers.clear();
  }

  take(): EntryBatch {
    const part = this.table.toPart();
    this.table = new PairTable();
    return { part, texts: this.texts.take() };
  }

  /** Gives the reason to drop the item, where the item alone shows one. */
  private fill(entry: number, item: Exclude<Item, { kind: "nothing" }>): DropReason | undefined {
    const { columns } = this.table;
    const { keep } = this.rules;
    const prompt = this.storePrompt(item);
    columns.promptKey[entry] = prompt.key;
    columns.promptKey2[entry] = prompt.key2;
    columns.promptAt[entry] = prompt.at;
    columns.promptSize[entry] = prompt.size;
    const chosen = this.storeAnswer(entry, "chosen", item.kind === "pair" ? item.chosen : item.answer);
    columns.margin[entry] = item.kind === "scored" ? item.score : item.kind === "pair" ? (item.margin ?? NaN) : NaN;
    if ("model" in item && item.model) columns.model[entry] = this.table.placeOf(item.model);
    if (item.kind === "generation") {
      return item.isCutOff ? "cut-off-generation" : chosen.isBlank ? "empty-generation" : undefined;
    }
    if (item.kind !== "pair") return chosen.isBlank && !keep.includes("empty") ? "empty" : undefined;

    const rejected = this.storeAnswer(entry, "rejected", item.rejected);
    if (item.dropped) return item.dropped;
    if ((chosen.isBlank || rejected.isBlank) && !keep.includes("empty")) return "empty";
    if (chosen.key === rejected.key && !keep.includes("identical")) return "identical";
    if (this.checkCut) columns.cut[entry] = this.checkCut(item);
    return undefined;
  }

  private storePrompt(item: Prompt): StoredText {
    let stored = this.prompts.get(item.prompt);
    if (!stored) {
      const identity = identityOf(item.prompt, "user") + (item.context ? `\0${stringifyJson(item.context)}` : "");
      stored = this.store(identity, promptJson(this.rules.form, item));
      this.prompts.set(item.prompt, stored);
    }
    return stored;
  }

  private storeAnswer(entry: number, side: "chosen" | "rejected", answer: Side): StoredText {
    let stored = this.answers.get(answer);
    if (!stored) {
      stored = this.store(identityOf(answer, "assistant"), stringifyJson(answerIn(this.rules.form, answer)));
      stored.length = lengthInCharacters(plainText(answer));
      stored.isBlank = isBlank(answer);
      this.answers.set(answer, stored);
    }
    const { columns } = this.table;
    const isChosen = side === "chosen";
    (isChosen ? columns.chosenKey : columns.rejectedKey)[entry] = stored.key;
    (isChosen ? columns.chosenAt : columns.rejectedAt)[entry] = stored.at;
    (isChosen ? columns.chosenSize : columns.rejectedSize)[entry] = stored.size;
    (isChosen ? columns.chosenLength : columns.rejectedLength)[entry] = stored.length;
    return stored;
  }

  private store(identity: string, json: string): StoredText {
    // Review decisions name pairs by these keys, so the hash is part of that file's format.
    const digest = hash("sha256", identity);
    const [key, key2] = [Number.parseInt(digest.slice(0, 12), 16), Number.parseInt(digest.slice(12, 24), 16)];
    const at = this.texts.size;
    this.texts.text(json);
    return { key, key2, at, size: this.texts.size - at, length: 0, isBlank: false };
  }
}
