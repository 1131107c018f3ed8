// Training's prompt beside a runtime's, token by token.
import { diffArrays } from "diff";
import type { ComparedToken } from "../contracts/check-model";
import { quote } from "./findings";

export interface PromptTokens {
  ids: number[];
  bytesOf(id: number): Uint8Array;
}

export function compareTokens(training: PromptTokens, served: PromptTokens): ComparedToken[] {
  const changes = diffArrays(training.ids, served.ids, { maxEditLength: 2000 }) ?? atBothEnds(training.ids, served.ids);
  return changes.flatMap(({ value, added, removed }) =>
    value.map((id): ComparedToken => {
      const token = Buffer.from((added ? served : training).bytesOf(id)).toString();
      return { id, token, seen_by: added ? "served" : removed ? "training" : "both" };
    }),
  );
}

/** For prompts too unlike to align: all between their shared start and their shared end differs. */
function atBothEnds(a: number[], b: number[]): { value: number[]; added?: boolean; removed?: boolean }[] {
  let [start, end] = [0, 0];
  while (start < a.length && a[start] === b[start]) start++;
  while (start + end < Math.min(a.length, b.length) && a.at(-1 - end) === b.at(-1 - end)) end++;
  return [
    { value: a.slice(0, start) },
    { value: a.slice(start, a.length - end), removed: true },
    { value: b.slice(start, b.length - end), added: true },
    { value: a.slice(a.length - end) },
  ];
}

/** What the runtime does otherwise: `it lacks "<s>", and it adds " "`. */
export function describeDifference(tokens: { token: string; seen_by: string }[]): string {
  const textOf = (isSide: (seenBy: string) => boolean): string =>
    tokens.flatMap(({ token, seen_by }) => (seen_by !== "both" && isSide(seen_by) ? token : [])).join("");
  const [lacked, added] = [textOf((side) => side === "training"), textOf((side) => side !== "training")];
  return lacked === added
    ? `it splits ${quote(added)} into other tokens`
    : [lacked && `it lacks ${quote(lacked)}`, added && `it adds ${quote(added)}`].filter(Boolean).join(", and ");
}
