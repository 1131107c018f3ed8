// How the preview, the inline counts and the row browser word a row's length. No zod here.
import { formatCount, formatNumber } from "./wording";

/** A row has one side, and a pair has two: chosen, then rejected. */
export interface SideLength {
  length: number;
  /** Absent where no mask is known. */
  numTrained?: number;
}

export const SIDE_LABELS = ["Chosen", "Rejected"];

/** `372 tokens`, or `372 / 310 tokens` for a pair. */
export function describeLength(sides: SideLength[]): string {
  if (sides.length === 1) return formatCount(sides[0].length, "token");
  return `${sides.map(({ length }) => formatNumber(length)).join(" / ")} tokens`;
}

/** One for each side: `372 tokens, 250 trained`, after `Chosen: ` or `Rejected: ` in a pair. */
export function describeSides(sides: SideLength[]): string[] {
  return sides.map(({ length, numTrained }, index) => {
    const trained = numTrained === undefined ? "" : `, ${formatNumber(numTrained)} trained`;
    return `${sides.length > 1 ? `${SIDE_LABELS[index]}: ` : ""}${formatCount(length, "token")}${trained}`;
  });
}

export const UNDESIRABLE = "This answer is labelled as bad, so training makes its tokens less likely.";
