import { DROP_REASONS } from "../../src/contracts/pair-reasons";
import type { PairFilter } from "../../src/contracts/pairs";

export const DECISION_LABELS = { keep: "Kept", swap: "Swapped", drop: "Dropped" } as const;

export function marginText(from: number, to = from): string {
  const [first, last] = [from, to].map((margin) => String(Number(margin.toPrecision(4))));
  return first === last ? first : `${first} to ${last}`;
}

export function filterText(filter: PairFilter): string {
  switch (filter.kind) {
    case "all":
      return "All pairs";
    case "written":
      return "Pairs in the output";
    case "chosen-longer":
      return "The chosen answer is longer";
    case "rejected-longer":
      return "The chosen answer is shorter";
    case "same-length":
      return "The answers are as long";
    case "cut":
      return "Cut by the trainer";
    case "identical-after-cut":
      return DROP_REASONS["identical-after-cut"];
    case "dropped":
      return DROP_REASONS[filter.reason];
    case "margin":
      return `A margin of ${marginText(filter.from, filter.to)}`;
    case "model":
      return `Negatives from ${filter.name}`;
    case "decided":
      return `${DECISION_LABELS[filter.decision]} in review`;
  }
}
