import { reportMediaFaults } from "../relayed";
import { defineRule } from "../rule";

export default defineRule({
  code: "image-count-differs",
  rank: 104,
  severity: "error",
  summary: "The tags do not match the images",
  why: "A trainer that counts them stops at this row.",
  fix: "Give each image one tag or part.",
  encoded: reportMediaFaults("image-count-differs"),
});
