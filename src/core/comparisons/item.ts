import type { DropReason } from "../../contracts/pair-reasons";
import type { PairsOptions } from "../../contracts/pairs";
import { parseCell } from "../../json/cell";
import { field, isObject, type Json, type JsonObject, numberOf } from "../../json/value";
import { RowFault, wrongKind } from "../records/row-fault";
import type { Pair, Prompt, Side } from "./pair";
import { MAX_ANSWERS_FOR_ALL_PAIRS, type PairingRules, pairUp } from "./pairing";

/** What a row holds. All but a pair wait for other rows with the same prompt. */
export type Item =
  | ({ kind: "pair"; dropped?: DropReason; model?: string } & Pair)
  /** A `listed` answer is compared only with the others of its row. */
  | ({ kind: "scored" | "listed"; answer: Side; score: number } & Prompt)
  | ({ kind: "demonstration"; answer: Side } & Prompt)
  | ({ kind: "generation"; answer: Side; model: string; isCutOff: boolean } & Prompt)
  | { kind: "nothing"; dropped: DropReason; split?: string };

export type SourceRules = PairingRules &
  Pick<PairsOptions, "split" | "confThreshold" | "promptSuffix"> & {
    /** Few of the pairs among scored answers are wanted, so a row gives its answers and not its pairs. */
    drawsPairs?: boolean;
  };

export class NoContext extends RowFault {
  constructor(path: string) {
    super(path, "The row has no prompt.", "Fill in the prompt, or drop the row.");
  }
}

export function stringAt(value: Json | undefined, path: string): string {
  if (typeof value !== "string") throw wrongKind(path, value, "a string");
  return value;
}

export function objectAt(value: Json | undefined, path: string): JsonObject {
  if (!isObject(value)) throw wrongKind(path, value, "an object");
  return value;
}

export function listAt(value: Json | undefined, path: string, length?: number): Json[] {
  // CSV keeps a list as text.
  const list = typeof value === "string" ? parseCell(value) : value;
  if (!Array.isArray(list)) throw wrongKind(path, value, "a list");
  if (length !== undefined && list.length !== length) {
    const message = `The list has ${list.length} items, not ${length}.`;
    throw new RowFault(path, message, "Mend the list, or drop the row.");
  }
  return list;
}

/** CSV has no numbers, so a string that spells one counts. */
export function numberAt(value: Json | undefined, path: string): number {
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : numberOf(value);
  if (number === undefined || !Number.isFinite(number)) throw wrongKind(path, value, "a finite number");
  return number;
}

/** A string, one message or a list of messages. */
export function sideAt(value: Json | undefined, path: string): Side {
  if (typeof value === "string") return value;
  const turns = isObject(value) ? [value] : value;
  if (!Array.isArray(turns)) throw wrongKind(path, value, "a string or a list of messages");
  return turns.map((turn, place) => {
    const message = objectAt(turn, `${path}[${place}]`);
    stringAt(field(message, "role"), `${path}[${place}].role`);
    return message as JsonObject & { role: string };
  });
}

export function requireAtMost(limit: number, answers: Side[]): void {
  if (answers.length <= limit) return;
  const message = `The row has ${answers.length} answers, too many to pair each with each.`;
  throw new RowFault("", message, "Choose the adjacent or best-worst pairing.");
}

/** The pairs among one prompt's answers. */
export function pairsOf(prompt: Side, answers: Side[], scores: number[], rules: PairingRules): Item[] {
  if (rules.pairing === "all") requireAtMost(MAX_ANSWERS_FOR_ALL_PAIRS, answers);
  return pairUp(scores, rules).map(({ winner, loser, margin, dropped }) => ({
    kind: "pair",
    prompt,
    chosen: answers[winner],
    rejected: answers[loser],
    margin,
    dropped,
  }));
}
