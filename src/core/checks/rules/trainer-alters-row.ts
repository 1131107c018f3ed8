import { defineRule } from "../rule";

export default defineRule({
  code: "trainer-alters-row",
  rank: 182,
  severity: "warning",
  needsTokens: true,
  needsTrainer: true,
  summary: "The trainer writes something that the row does not hold",
  why: "The model is trained on text that it will not get, or should not write, when it is served.",
  fix: "Change the row's form, or the trainer's settings for it.",
  example({ warnings }, report) {
    const note = warnings.find(({ code }) => code === "trainer-alters-row");
    if (note) report({ what: note.message, fix: note.fix });
  },
});
