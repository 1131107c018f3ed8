import type { FastPlan } from "../compiled";
import { normalizeAsRust } from "../unicode/normalize";

/** The fast engine spells `▁` as a space, so that text needs no rewriting unless it holds a `▁` of its own. */
export function unmarked(text: string): string {
  return text.replaceAll("▁", " ");
}

/** What the tokenizer's normalizer makes of a section, in the fast engine's spelling. */
export function normalizerOf({ normalizer, prefix }: FastPlan): (text: string) => string {
  if (normalizer === "none") return (text) => text;
  if (normalizer === "nfc") return (text) => normalizeAsRust(text, "NFC");
  return (text) => (prefix === "every-section" ? " " : "") + unmarked(text);
}
