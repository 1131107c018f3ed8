import { reportMediaFaults } from "../relayed";
import { defineRule } from "../rule";

export default defineRule({
  code: "media-not-counted",
  rank: 106,
  severity: "warning",
  summary: "The tokens of the row's media are not known",
  why: "The row's length is too low, and a cut may hit where none is shown.",
  fix: "Use the files of a model whose processor is known, or allow for the media in the maximum length.",
  encoded: reportMediaFaults("media-not-counted"),
});
