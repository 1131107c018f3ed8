import { isObject, type Json } from "../../json/value";
import { RowFault } from "../records/row-fault";
import { type Item, listAt, NoContext, numberAt, objectAt, type SourceRules, stringAt } from "./item";

export const DEFAULT_SUMMARY_SPLIT = "train";

export function isSummaryRow(row: Json): boolean {
  return isObject(row) && "summaries" in row && "choice" in row;
}

function isInSplit(own: string, wanted: string): boolean {
  // The Hub joins valid1 and valid2 under this name.
  return own === wanted || (wanted === "validation" && own.startsWith("valid"));
}

/** A field that OpenAI's files leave out is null in the Hub's form. */
export function readSummaryRow(value: Json, rules: SourceRules): Item[] {
  const row = objectAt(value, "");
  const split = stringAt(row.split ?? DEFAULT_SUMMARY_SPLIT, "split");
  if (!isInSplit(split, rules.split ?? DEFAULT_SUMMARY_SPLIT)) {
    return [{ kind: "nothing", dropped: "other-split", split }];
  }

  const info = objectAt(row.info ?? {}, "info");
  const context = [info.article, info.post].find((text) => typeof text === "string" && text.trim() !== "");
  if (context === undefined) throw new NoContext("info");

  const texts = listAt(row.summaries, "summaries", 2).map((summary, place) =>
    stringAt(objectAt(summary, `summaries[${place}]`).text, `summaries[${place}].text`),
  );
  const choice = numberAt(row.choice, "choice");
  if (choice !== 0 && choice !== 1) {
    throw new RowFault("choice", `"choice" is ${choice}, not 0 or 1.`, "Mend it, or drop the row.");
  }

  const confidence = (isObject(row.extra) ? row.extra.confidence : undefined) ?? undefined;
  const isUnsure =
    confidence !== undefined &&
    rules.confThreshold !== undefined &&
    numberAt(confidence, "extra.confidence") < rules.confThreshold;
  return [
    {
      kind: "pair",
      prompt: context + rules.promptSuffix,
      chosen: texts[choice],
      rejected: texts[1 - choice],
      dropped: isUnsure ? "low-confidence" : undefined,
    },
  ];
}
