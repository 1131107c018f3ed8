import { convertWith, defineRule } from "../rule";

export default defineRule({
  code: "row-mended",
  rank: 30,
  severity: "warning",
  summary: "The row was mended before it was rendered",
  why: "A trainer that reads the file as it stands may fail or see other text.",
  fix: "Correct the row, or export its tokens and train on those.",
  needsTokens: true,
  example({ example, warnings }, report) {
    const what = warnings.find(({ code }) => code === "row-mended")?.message;
    if (what === undefined) return;
    const messages = example.kind === "conversation" ? example.messages : undefined;
    const turn = messages?.findIndex(({ content }) => Array.isArray(content)) ?? -1;
    report({
      what,
      cause: what,
      place: turn < 0 ? undefined : { turn, key: "content" },
      ...(messages && turn < 0 && { fix: "Write the rows as they were read.", action: convertWith() }),
    });
  },
});
