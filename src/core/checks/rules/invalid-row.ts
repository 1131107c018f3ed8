import { defineRule } from "../rule";

export default defineRule({
  code: "invalid-row",
  rank: 20,
  severity: "error",
  summary: "The row does not have the dataset's shape, or cannot be read",
  why: "One such row stops most trainers.",
  fix: "Give the row the fields and types of the others, or drop it.",
  unreadable: ({ code, message, fix }, report) => code !== "invalid-json" && report({ what: message, fix }),
});
