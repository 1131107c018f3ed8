import { IGNORED_LABEL } from "../../records/record";
import { defineRule } from "../rule";

export default defineRule({
  code: "shifted-labels",
  rank: 95,
  severity: "error",
  summary: "The labels are shifted, or are not the ids",
  why: "The model shifts labels itself, so it learns to predict the wrong token.",
  fix: "Make each label equal to the id in the same place, or -100.",
  example({ example }, report) {
    if (example.kind !== "tokenized" || !example.labels) return;
    const { inputIds: ids, labels } = example;
    const fits = (shift: number): boolean =>
      labels.every((label, index) => label === IGNORED_LABEL || label === (ids[index + shift] ?? label));
    if (fits(0)) return;
    const shift = [1, -1].find(fits);
    const what = shift
      ? `The labels are shifted: each is the id of the token ${shift > 0 ? "after" : "before"} it.`
      : "Some labels differ from the ids in their places.";
    const unsure = { severity: "warning", why: "The model learns to predict other tokens than it reads." } as const;
    report({ what, cause: what, place: { field: "labels" }, ...(!shift && unsure) });
  },
});
