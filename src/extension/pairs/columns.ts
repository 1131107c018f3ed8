import { orCancel } from "../failures";
import { withoutIcons } from "../notify";
import { showPick } from "../show-pick";

/** For each kind of row, the fields of a mapping with their questions. A plural field may have several columns. */
const ROW_KINDS: { label: string; detail: string; fields: Record<string, string> }[] = [
  {
    label: "A Better and a Worse Answer",
    detail: "Each has a column of its own",
    fields: { chosen: "the better answer", rejected: "the worse answer" },
  },
  {
    label: "Answers with Scores",
    detail: "In lists or in several columns; the highest score is best",
    fields: { answers: "the answers", scores: "their scores, in the same order" },
  },
  {
    label: "Answers with Ranks",
    detail: "In lists or in several columns; the lowest rank is best",
    fields: { answers: "the answers", ranks: "their ranks, in the same order" },
  },
  {
    label: "Answers and a Vote",
    detail: "A column has the winner's place, from 0",
    fields: { answers: "the answers", choice: "the winner's place" },
  },
  {
    label: "One Scored Answer a Row",
    detail: "Rows with the same prompt are compared",
    fields: { answer: "the answer", score: "its score" },
  },
];

/** Asks what a row holds, and then which columns hold it. */
export async function askColumns(columns: string[], reason?: string): Promise<Record<string, string>> {
  const title = "Map Columns to Comparisons";
  const { fields } = orCancel(await showPick(ROW_KINDS, { title, placeHolder: reason ?? "What does a row hold?" }));
  const map: Record<string, string> = {};
  let items = columns.map((name) => ({ name, label: withoutIcons(name) }));
  for (const [field, what] of Object.entries({ prompt: "the prompt", ...fields })) {
    const picked = field.endsWith("s")
      ? await showPick(items, {
          title,
          placeHolder: `Which columns hold ${what}?`,
          canPickMany: true,
        })
      : await showPick(items, { title, placeHolder: `Which column holds ${what}?` });
    const chosen = items.filter((item) => [orCancel(picked)].flat().includes(item));
    map[field] = orCancel(chosen.map(({ name }) => name).join(",") || undefined);
    items = items.filter((item) => !chosen.includes(item));
  }
  return map;
}
