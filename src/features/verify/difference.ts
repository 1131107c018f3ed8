// The first difference of two rows, in tokens.
import { formatNumber } from "../../contracts/wording";
import { IGNORED_LABEL } from "../../core/records/record";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import type { Sequence, Sides } from "./sequences";

const NUM_SHOWN = 5;

export interface Difference {
  code: "ids-differ" | "labels-differ";
  what: string;
}

export function spell(ids: Uint32Array, { idToToken, tokenBytes, addedTokens }: Tokenizer): string {
  const textOf = (id: number): string =>
    addedTokens.find((token) => token.id === id)?.content ?? Buffer.from(tokenBytes(id)).toString();
  return Array.from(ids, (id) => (idToToken(id) === undefined ? `‹${id}›` : JSON.stringify(textOf(id)))).join(" ");
}

export function firstDifference(predicted: Sides, saved: Sides, tokenizer: Tokenizer): Difference {
  if (predicted.length !== saved.length) {
    const [ours, theirs] = [predicted, saved].map(({ length }) => (length > 1 ? "a pair" : "one sequence"));
    return { code: "ids-differ", what: `Tokenloom predicts ${ours}, and the trainer saved ${theirs}.` };
  }
  const found = predicted.map((side, index) => differenceOf(side, saved[index], tokenizer));
  const index = found.findIndex(Boolean);
  const { code, what } = found[index] as Difference;
  return { code, what: predicted.length > 1 ? `On the ${index === 0 ? "chosen" : "rejected"} side: ${what}` : what };
}

function differenceOf(ours: Sequence, theirs: Sequence, tokenizer: Tokenizer): Difference | undefined {
  const place = (at: number): string =>
    `At token ${formatNumber(at + 1)}${at > 0 ? `, after ${spell(ours.ids.subarray(Math.max(at - NUM_SHOWN, 0), at), tokenizer)}` : ""}`;
  const from = ({ ids }: Sequence, at: number): string =>
    at < ids.length ? `${spell(ids.subarray(at, at + NUM_SHOWN), tokenizer)} (from id ${ids[at]})` : "the end";
  const unlike = ours.ids.findIndex((id, at) => id !== theirs.ids[at]);
  const at = unlike < 0 && ours.ids.length < theirs.ids.length ? ours.ids.length : unlike;
  if (at >= 0) {
    const lengths = `They have ${formatNumber(ours.ids.length)} and ${formatNumber(theirs.ids.length)} tokens.`;
    const what = `${place(at)}, Tokenloom predicts ${from(ours, at)}, and the trainer saved ${from(theirs, at)}. ${lengths}`;
    return { code: "ids-differ", what };
  }
  const first = ours.labels?.findIndex((label, index) => index > 0 && label !== theirs.labels?.[index]) ?? -1;
  if (first < 0) return undefined;
  const [predicted, saved] = [ours, theirs].map(({ ids, labels }) => {
    const label = labels?.[first] ?? IGNORED_LABEL;
    if (label === IGNORED_LABEL) return "not trained";
    return label === ids[first] ? "trained" : `labelled ${spell(Uint32Array.of(label), tokenizer)}`;
  });
  const token = spell(ours.ids.subarray(first, first + 1), tokenizer);
  const what = `${place(first)}, Tokenloom predicts that ${token} is ${predicted}, and the trainer saved it as ${saved}.`;
  return { code: "labels-differ", what };
}
