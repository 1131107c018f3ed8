// Job processes and views load this file, so it does without zod.
import { formatNumber } from "./wording";

/** Why a comparison is left out, in the order in which the builder asks. */
export const DROP_REASONS = {
  unreadable: "The row cannot be read",
  "other-split": "The row belongs to another split",
  "no-context": "There is no prompt",
  "low-confidence": "The labeller's confidence is below the threshold",
  "no-comparison": "There is nothing to compare with",
  deleted: "A message was deleted or failed moderation",
  tie: "Neither answer won",
  "small-margin": "The margin is below the minimum",
  "prompts-differ": "The two sides have different prompts",
  empty: "An answer is empty",
  identical: "The answers are the same",
  "no-generation": "There is no generation for the prompt",
  "generation-failed": "The server gave no generation",
  "empty-generation": "The generation is empty",
  "cut-off-generation": "The generation was cut off",
  "identical-generation": "The generation equals the chosen answer",
  contradictory: "As many votes or more prefer the other answer",
  repeated: "An earlier comparison says the same",
  "identical-after-cut": "Truncation leaves both sides with the same tokens",
  "over-limit": "The prompt has more pairs than the limit",
  review: "Dropped in review",
} as const;

export type DropReason = keyof typeof DROP_REASONS;

export const SOURCE_TITLES = {
  webgpt: "WebGPT comparisons",
  "summarize-from-feedback": "Summary comparisons",
  "oasst-trees": "OASST message trees",
  grouped: "Pairs grouped by prompt",
  scored: "Scored or ranked answers",
  preference: "Preference pairs",
  unpaired: "Answers labelled good or bad",
  demonstrations: "Prompts with one answer",
} as const;

export type SourceName = keyof typeof SOURCE_TITLES;

/** "3 tie, 1 empty". */
export function listDrops(dropped: Partial<Record<DropReason, number>>): string {
  return Object.entries(dropped)
    .map(([reason, count]) => `${formatNumber(count)} ${reason}`)
    .join(", ");
}

export const DEFAULT_PAIRS_PER_SUMMARIZED_TEXT = 3;
