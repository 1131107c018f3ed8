import type { Tokenizer } from "../../tokenizer/tokenizer";
import { cached, defineRule, quote } from "../rule";
import { passageWithSecondBos } from "./double-bos";

const specialTokensOf = cached(({ addedTokens }: Tokenizer) => {
  const specials = addedTokens.filter(({ special, content }) => special && /\S/.test(content));
  const spellings = specials.map(({ content }) => content.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return specials.length > 0 ? new RegExp(spellings.join("|")) : undefined;
});

export default defineRule({
  code: "special-token-in-content",
  rank: 130,
  severity: "warning",
  summary: "A special token is written out in the text",
  why: "It becomes the real control token, which starts or ends a turn where there is none.",
  fix: "Remove it, unless the text is meant to hold control tokens.",
  encoded(subject, report) {
    const { example, passages, encoded, model } = subject;
    const pattern = specialTokensOf(model.tokenizer);
    for (const passage of passages) {
      let { text } = passage;
      if (!pattern?.test(text)) continue;
      const { bos_token: bos, eos_token: eos } = model.tokenizer.config.specialTokens;
      // A second BOS has its own finding, and a row with no template may end in one eos.
      if (passage === passageWithSecondBos(subject)) text = text.replace(bos, "");
      const isEnd = example.kind !== "conversation" && passage === passages.at(-1);
      if (isEnd && text.endsWith(eos) && encoded.ids.at(-1) !== encoded.ids.at(-2)) text = text.slice(0, -eos.length);
      const token = pattern.exec(text)?.[0];
      const what = token && `The text holds the special token ${quote(token)}.`;
      if (what) report({ what, cause: what, place: passage.place });
    }
  },
});
