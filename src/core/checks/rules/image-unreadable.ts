import { reportMediaFaults } from "../relayed";
import { defineRule } from "../rule";

export default defineRule({
  code: "image-unreadable",
  rank: 102,
  severity: "error",
  summary: "An image is missing or damaged, or the processor refuses its shape",
  why: "The trainer stops at this row.",
  fix: "Replace the image, or drop the row.",
  encoded: reportMediaFaults("image-unreadable"),
});
