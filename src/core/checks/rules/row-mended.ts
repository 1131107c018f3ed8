import { defineRule } from "../rule";

export default defineRule({
  code: "row-mended",
  rank: 30,
  severity: "warning",
  summary: "The row was mended before it was rendered",
  why: "A trainer that reads the file as it stands may fail or see other text.",
  fix: "Correct the row, or train on the output of tokenloom tokenize.",
  example({ example, mends }, report) {
    const fix =
      example.kind === "conversation" ? "Write the rows as they were read, with tokenloom convert." : undefined;
    if (mends.length > 0) report({ what: mends.join(" "), fix });
  },
  encoded({ example, encoded: { mends } }, report) {
    if (mends.length === 0) return;
    const turn =
      example.kind === "conversation" ? example.messages.findIndex(({ content }) => Array.isArray(content)) : -1;
    report({
      what: `Before rendering, ${mends.join(", and ")}.`,
      place: turn < 0 ? undefined : { turn, key: "content" },
    });
  },
});
