import type { Finding } from "../../../contracts/check";
import type { CheckCode } from "../../../contracts/check-codes";
import { describePosition } from "../../../contracts/errors";
import { formatNumber } from "../../../contracts/wording";
import type { RowPlaces } from "../row-places";
import { toFinding } from "../rule";
import duplicate from "../rules/duplicate";
import nearDuplicate from "../rules/near-duplicate";
import { EXACT, type Repeats } from "./finder";

/** Which of the chosen codes a row has, if any. */
export function repeatCode(
  { earlier, percent }: Repeats,
  index: number,
  codes: ReadonlySet<CheckCode>,
): CheckCode | undefined {
  if (earlier[index] === 0) return undefined;
  const code = percent[index] === EXACT ? "duplicate" : "near-duplicate";
  return codes.has(code) ? code : undefined;
}

export function repeatFinding({ earlier, percent }: Repeats, index: number, places: RowPlaces): Finding {
  const [at, related] = [places.of(index), places.of(earlier[index] - 1)];
  const nearby =
    related.line === undefined ? `row ${formatNumber(earlier[index])}` : `line ${formatNumber(related.line)}`;
  const name = related.file === at.file ? nearby : describePosition(related);
  const rule = percent[index] === EXACT ? duplicate : nearDuplicate;
  return toFinding(rule, { what: rule.repeat(name, percent[index]), related }, at);
}
