// Turns what rows hold into entries of a table, and their texts into JSON for the spool.

import { hash } from "node:crypto";
import type { DropReason } from "../../contracts/pair-reasons";
import type { PairsOptions } from "../../contracts/pairs";
import type { Position } from "../../contracts/problem";
import { type Item, NoContext, type SourceRules } from "../../core/comparisons/item";
import {
  answerIn,
  type Form,
  identityOf,
  isBlank,
  type Prompt,
  plainText,
  promptIn,
  type Side,
} from "../../core/comparisons/pair";
import type { GenerationSource, Source } from "../../core/comparisons/source";
import { ByteBuilder } from "../../io/byte-builder";
import { writeJsonString } from "../../io/json-bytes";
import { stringifyJson } from "../../json/stringify";
import type { ChunkRows } from "../../pass/chunk-rows";
import { comparisonRows, problemOf } from "../../pass/comparison-rows";
import { KEPT, Kind, PairTable, Reason, type TablePart } from "./table";
import type { CutCheck } from "./truncation";

export type EntryRules = SourceRules & Pick<PairsOptions, "keep"> & { form: Form };

export interface EntryBatch {
  part: TablePart;
  texts: Uint8Array;
}

export interface BlockEntries extends EntryBatch {
  /** The rows of each split that was not asked for. */
  otherSplits: Map<string, number>;
}

interface StoredText {
  key: number;
  key2: number;
  at: number;
  size: number;
  length: number;
}

const [PROMPT_KEY, NO_KEY] = [new TextEncoder().encode('"prompt":'), new Uint8Array()];
const KEY_SIZE = 6;

function keyAt(digest: string, start: number): number {
  let key = 0;
  for (let place = start; place < start + KEY_SIZE; place++) key = key * 256 + digest.charCodeAt(place);
  return key;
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
  private readonly scratch = new ByteBuilder();
  /** The pairs of one row share their prompt and their answers, which are stored once. */
  private prompts?: Map<Side, StoredText>;
  private answers?: Map<Side, StoredText>;

  constructor(
    private readonly rules: EntryRules,
    private readonly checkCut?: CutCheck,
  ) {}

  readBlock(rows: ChunkRows<Source | GenerationSource>): BlockEntries {
    const otherSplits = new Map<string, number>();
    for (let { row, items } of comparisonRows(rows, this.rules)) {
      if (Array.isArray(items) && items.some((item) => item.kind !== "nothing" && isBlank(item.prompt))) {
        items = problemOf(new NoContext(""), row);
      }
      if (!Array.isArray(items)) {
        rows.skip(items);
        items = [{ kind: "nothing", dropped: items.code === "no-context" ? "no-context" : "unreadable" }];
        // The data's rows are accounted for; those of a file of generations are only reported.
        if (rows.reading.name === "generations") continue;
      }
      const [first = { kind: "nothing", dropped: "no-comparison" }] = items;
      if (first.kind === "nothing" && first.split !== undefined) {
        otherSplits.set(first.split, (otherSplits.get(first.split) ?? 0) + 1);
      }
      this.addRow(items.length > 0 ? items : [first], row.at);
    }
    return { ...this.take(), otherSplits };
  }

  addRow(items: Item[], at: Position): void {
    this.prompts = items.length > 1 ? new Map() : undefined;
    this.answers = items.length > 1 ? new Map() : undefined;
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
    columns.margin[entry] = "score" in item ? item.score : item.kind === "pair" ? (item.margin ?? NaN) : NaN;
    if ("model" in item && item.model) columns.model[entry] = this.table.placeOf(item.model);
    if (item.kind === "generation") {
      return item.isCutOff ? "cut-off-generation" : isBlank(item.answer) ? "empty-generation" : undefined;
    }
    if (item.kind !== "pair") return isBlank(item.answer) && !keep.includes("empty") ? "empty" : undefined;

    const rejected = this.storeAnswer(entry, "rejected", item.rejected);
    if (item.dropped) return item.dropped;
    if ((isBlank(item.chosen) || isBlank(item.rejected)) && !keep.includes("empty")) return "empty";
    if (chosen.key === rejected.key && !keep.includes("identical")) return "identical";
    if (this.checkCut) columns.cut[entry] = this.checkCut(item);
    return undefined;
  }

  private storePrompt(item: Prompt): StoredText {
    let stored = this.prompts?.get(item.prompt);
    if (!stored) {
      const { prompt, context } = item;
      stored =
        this.isPlain(prompt) && !context
          ? this.storePlain(PROMPT_KEY, prompt)
          : this.store(
              identityOf(prompt, "user") + (context ? `\0${stringifyJson(context)}` : ""),
              promptJson(this.rules.form, item),
              0,
            );
      this.prompts?.set(prompt, stored);
    }
    return stored;
  }

  private storeAnswer(entry: number, side: "chosen" | "rejected", answer: Side): StoredText {
    let stored = this.answers?.get(answer);
    if (!stored) {
      stored = this.isPlain(answer)
        ? this.storePlain(NO_KEY, answer)
        : this.store(
            identityOf(answer, "assistant"),
            stringifyJson(answerIn(this.rules.form, answer)),
            lengthInCharacters(plainText(answer)),
          );
      this.answers?.set(answer, stored);
    }
    const { columns } = this.table;
    const isChosen = side === "chosen";
    (isChosen ? columns.chosenKey : columns.rejectedKey)[entry] = stored.key;
    (isChosen ? columns.chosenAt : columns.rejectedAt)[entry] = stored.at;
    (isChosen ? columns.chosenSize : columns.rejectedSize)[entry] = stored.size;
    (isChosen ? columns.chosenLength : columns.rejectedLength)[entry] = stored.length;
    return stored;
  }

  /** Whether a side is a string that stays one, and that UTF-8 can hold. */
  private isPlain(side: Side): side is string {
    return typeof side === "string" && this.rules.form === "standard" && side.isWellFormed();
  }

  /** Gives what `store` would, from one encoding of the text. */
  private storePlain(opening: Uint8Array, text: string): StoredText {
    const { texts, scratch } = this;
    const at = texts.size;
    scratch.size = 0;
    scratch.text(text);
    texts.append(opening);
    return this.stored(new Uint8Array(scratch.view.buffer, 0, scratch.size), at, writeJsonString(texts, scratch));
  }

  private store(identity: string, json: string, length: number): StoredText {
    const at = this.texts.size;
    this.texts.text(json);
    return this.stored(identity, at, length);
  }

  private stored(identity: string | Uint8Array, at: number, length: number): StoredText {
    // Review decisions name pairs by these keys, so the hash is part of that file's format.
    const digest = hash("sha256", identity, "binary");
    return { key: keyAt(digest, 0), key2: keyAt(digest, KEY_SIZE), at, size: this.texts.size - at, length };
  }
}
