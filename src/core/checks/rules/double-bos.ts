import { specialId } from "../../encode/traits";
import type { Passage } from "../passages";
import { defineRule, type EncodedExample, quote } from "../rule";

export default defineRule({
  code: "double-bos",
  rank: 120,
  severity: "error",
  summary: "The ids start with two BOS tokens",
  why: "The model is trained on a start that it never sees at inference.",
  fix: "Remove the token from the text: it is added for you.",
  model({ tokenizer, traits }, report, kind) {
    if (kind !== "conversation" || !traits?.doublesBos) return;
    const what = `The template writes ${quote(tokenizer.config.specialTokens.bos_token)} twice.`;
    report({ what, fix: "Remove one of them from the template." });
  },
  encoded(subject, report) {
    if (!startsWithTwoBos(subject)) return;
    const { info, config } = subject.model.tokenizer;
    const bos = config.specialTokens.bos_token;
    if (subject.example.kind !== "tokenized") {
      const place = passageWithSecondBos(subject)?.place;
      const what = `The text starts with ${quote(bos)}, and another is put before it.`;
      report({ what, place, replacement: place && { from: bos, to: "" } });
    } else if (!info.built_in) {
      const fix = "Tokenize rendered text with add_special_tokens=False.";
      const what = "The ids start with two BOS tokens.";
      report({ what, cause: what, fix, place: { field: "input_ids" } });
    }
  },
});

/** Leaves out the rows in which the template is the cause. */
function startsWithTwoBos({ example, encoded: { ids }, model }: EncodedExample): boolean {
  if (ids.length < 2 || ids[0] !== ids[1] || ids[0] !== specialId(model.tokenizer, "bos_token")) return false;
  return example.kind !== "conversation" || !model.traits?.doublesBos;
}

export function passageWithSecondBos(subject: EncodedExample): Passage | undefined {
  if (!startsWithTwoBos(subject)) return undefined;
  return subject.passages.find(({ text }) =>
    text.trimStart().startsWith(subject.model.tokenizer.config.specialTokens.bos_token),
  );
}
