import { defineRule } from "../rule";

export default defineRule({
  code: "invalid-json",
  rank: 10,
  severity: "error",
  summary: "The row is not valid JSON",
  why: "One such row stops most loaders.",
  fix: "Mend the row or remove it.",
  unreadable: ({ code, message, fix }, report) => code === "invalid-json" && report({ what: message, fix }),
});
