import type { Finding, ScanOptions } from "../../../contracts/check";
import type { CheckCode } from "../../../contracts/check-codes";
import { describePosition } from "../../../contracts/errors";
import { formatNumber } from "../../../contracts/wording";
import type { RowPlaces } from "../row-places";
import { toFinding } from "../rule";
import duplicate from "../rules/duplicate";
import nearDuplicate from "../rules/near-duplicate";
import samePromptRule from "../rules/same-prompt";
import { EXACT, type Repeats } from "./finder";
import type { RepeatSettings } from "./fingerprints";

const RULES = { duplicate, "near-duplicate": nearDuplicate, "same-prompt": samePromptRule };
type RepeatCode = keyof typeof RULES;

/** `named` are the codes that the user asked for by name. */
export function repeatSettings(
  codes: ReadonlySet<CheckCode>,
  named: readonly CheckCode[],
  options: Pick<ScanOptions, "nearDuplicateThreshold" | "nearDuplicateNgram">,
): RepeatSettings | undefined {
  if (!Object.keys(RULES).some((code) => codes.has(code as RepeatCode))) return undefined;
  const near = { threshold: options.nearDuplicateThreshold, gramLength: options.nearDuplicateNgram };
  const prompts = named.includes("same-prompt") ? "all" : "answers";
  return { ...(codes.has("near-duplicate") && { near }), ...(codes.has("same-prompt") && { prompts }) };
}

/** Which of the chosen codes a row has, if any. With `same-prompt` named, a duplicate has the same prompt too. */
export function repeatCode(repeats: Repeats, index: number, codes: ReadonlySet<CheckCode>): RepeatCode | undefined {
  const { earlier, percent, samePrompt } = repeats;
  if (earlier[index] !== 0) {
    const code = percent[index] === EXACT ? "duplicate" : "near-duplicate";
    if (codes.has(code)) return code;
    if (repeats.prompts !== "all") return undefined;
  }
  return samePrompt?.[index] && earlier[samePrompt[index] - 1] === 0 ? "same-prompt" : undefined;
}

export function repeatFinding(code: RepeatCode, repeats: Repeats, index: number, places: RowPlaces): Finding {
  const earlier = ((code === "same-prompt" && repeats.samePrompt) || repeats.earlier)[index];
  const [at, related] = [places.of(index), places.of(earlier - 1)];
  const nearby = related.line === undefined ? `row ${formatNumber(earlier)}` : `line ${formatNumber(related.line)}`;
  const name = related.file === at.file ? nearby : describePosition(related);
  return toFinding(RULES[code], { what: RULES[code].repeat(name, repeats.percent[index]), related }, at);
}
