import { formatCount, formatNumber } from "../../../contracts/wording";
import { countTrained } from "../../encode/cut";
import { callsOf } from "../../records/calls";
import { type Edit, locate, pathOfSteps, withEdits } from "../edits";
import { defineRule, type RowToRepair } from "../rule";

export default defineRule({
  code: "too-long",
  rank: 200,
  severity: "warning",
  summary: "The row is longer than the maximum length",
  why: "The trainer does not see the row whole.",
  fix: "Raise the maximum length, or shorten or drop the row.",
  cut({ encoded, kept, maxLength }, report, { overflow }) {
    const what = `The row has ${formatNumber(encoded.ids.length)} tokens, and the maximum is ${formatNumber(maxLength)}.`;
    const numLost = kept?.mask ? (countTrained(encoded) ?? 0) - (countTrained(kept) ?? 0) : 0;
    const numCut = formatCount(encoded.ids.length - (kept?.ids.length ?? 0), "token");
    const place = (encoded.kept?.length ?? 1) > 1 ? "turns" : overflow === "left" ? "start" : "end";
    let why = `The cut takes ${numCut} from its ${place}`;
    if (numLost > 0) why += `, ${formatNumber(numLost)} of them trained`;
    if (numLost > 0 && overflow === "right" && kept?.mask?.at(-1))
      why += ", so the model learns an answer that does not end";
    report({ what, why: kept ? `${why}.` : "The trainer drops it." });
  },
  repairs: "Cuts a conversation after its last whole exchange that fits.",
  repair(row, { maxLength = Infinity }) {
    const { record } = row;
    // The images of a column would outlast their turns.
    if (record.kind !== "conversation" || record.media?.some(({ place }) => "path" in place)) return [];
    const { messages, numPromptMessages = 0 } = record;
    const ends = [...messages.keys()].filter((turn) => {
      const before = messages[turn - 1];
      const isAnswered = turn > numPromptMessages && before.role === "assistant" && callsOf(before).length === 0;
      return isAnswered && messages[turn].role === "user";
    });
    if (ends.length === 0 || (row.sides()?.[0]?.ids.length ?? 0) <= maxLength) return [];
    let best: Edit[] = [];
    for (let [low, high] = [0, ends.length - 1]; low <= high; ) {
      const middle = (low + high) >> 1;
      const edits = cutAt(row, ends[middle], messages.length);
      const cut = row.read(withEdits(row.value, edits));
      const isCut = cut?.record.kind === "conversation" && cut.record.messages.length === ends[middle];
      const encoded = isCut ? cut.sides()?.[0] : undefined;
      if (!encoded || encoded.ids.length > maxLength) high = middle - 1;
      else [best, low] = [countTrained(encoded) === 0 ? [] : edits, middle + 1];
    }
    return best;
  },
});

/** Ends the list that holds this turn just before it. */
function cutAt({ value, examples }: RowToRepair, turn: number, numTurns: number): Edit[] {
  const place = examples[0].locate({ turn })?.steps ?? [];
  const depth = place.findIndex((step) => typeof step === "number");
  const list = depth < 0 ? undefined : locate(value, pathOfSteps(place.slice(0, depth)));
  if (!Array.isArray(list?.value)) return [];
  const what = `Kept the first ${formatNumber(turn)} of ${formatCount(numTurns, "turn")}.`;
  return [{ steps: list.steps, to: list.value.slice(0, Number(place[depth])), what }];
}
