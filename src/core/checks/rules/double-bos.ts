import { entriesOf, isObject, type Json } from "../../../json/value";
import { Deferred } from "../../encode/deferred";
import { specialId } from "../../encode/traits";
import { type Edit, type Located, stringsAt } from "../edits";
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
  repairs: "Removes the second BOS from the text or the ids.",
  repair({ value, examples, encoder, sides }) {
    const tokenizer = encoder?.tokenizer;
    const [bos, id] = [tokenizer?.config.specialTokens.bos_token, tokenizer && specialId(tokenizer, "bos_token")];
    if (!bos || id === undefined) return [];
    return examples.flatMap(({ example, passages, locate }, index) => {
      if (example.kind === "tokenized")
        return tokenizer?.info.built_in ? [] : withoutFirstId(value, locate({ field: "input_ids" }), id);
      const first = passages.find(({ text }) => text !== "");
      const ids = first?.text.trimStart().startsWith(bos) ? sides()?.[index]?.ids : undefined;
      const text = ids && first && stringsAt(locate(first.place)).find((own) => own.value.trimStart().startsWith(bos));
      if (!text || ids[0] !== id || ids[1] !== id) return [];
      // Where nothing puts a BOS before the text, one of its own must stay.
      let to = text.value;
      for (let count = 1; ids[count] === id && to.trimStart().startsWith(bos); count++) to = to.replace(bos, "");
      return [{ steps: text.steps, to, what: `Removed ${quote(bos)} from the start.` }];
    });
  },
});

/** Labels and masks lose their first item too. Rows that say more about positions are left alone. */
function withoutFirstId(row: Json, place: Located | undefined, bos: number): Edit[] {
  const ids = place?.value;
  if (!isObject(row) || place?.steps.length !== 1 || !Array.isArray(ids) || ids[0] !== bos || ids[1] !== bos) return [];
  if (entriesOf(row).some(([key, value]) => /position|seq_len|length/.test(key) && value !== null)) return [];
  const count = ids.findIndex((id, index) => id !== bos || index === ids.length - 1) - 1;
  return entriesOf(row).flatMap(([key, value]) =>
    Array.isArray(value) && value.length === ids.length && typeof value[0] !== "string"
      ? [{ steps: [key], to: value.slice(Math.max(count, 1)), what: "Removed the item of the second BOS." }]
      : [],
  );
}

/** Leaves out the rows in which the template is the cause. */
function startsWithTwoBos({ example, encoded, model }: EncodedExample): boolean {
  const { bos_token: bos } = model.tokenizer.config.specialTokens;
  // A conversation has no BOS but those in its text.
  if (bos === undefined || (encoded instanceof Deferred && !encoded.text.includes(bos, 1))) return false;
  const { ids } = encoded;
  if (ids.length < 2 || ids[0] !== ids[1] || ids[0] !== specialId(model.tokenizer, "bos_token")) return false;
  return example.kind !== "conversation" || !model.traits?.doublesBos;
}

export function passageWithSecondBos(subject: EncodedExample): Passage | undefined {
  if (!startsWithTwoBos(subject)) return undefined;
  return subject.passages.find(({ text }) =>
    text.trimStart().startsWith(subject.model.tokenizer.config.specialTokens.bos_token),
  );
}
