import type { Finding } from "../../../contracts/check";
import type { CheckCode } from "../../../contracts/check-codes";
import { describePosition } from "../../../contracts/errors";
import { formatNumber } from "../../../contracts/wording";
import { toFinding } from "../fault";
import type { RowPlaces } from "../row-places";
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
  return percent[index] === EXACT
    ? toFinding({ code: "duplicate", what: `The row repeats ${name}.`, related }, at)
    : toFinding({ code: "near-duplicate", what: `The row is ${percent[index]}% the same as ${name}.`, related }, at);
}
