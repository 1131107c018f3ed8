import type { Encoder } from "../../encode/encoder";
import type { Tokenizer } from "../../tokenizer/tokenizer";
import { stringsAt } from "../edits";
import { cached, defineRule, quote } from "../rule";
import { passageWithSecondBos } from "./double-bos";

const specialTokensOf = cached(({ addedTokens }: Tokenizer) => {
  const specials = addedTokens.filter(({ special, content }) => special && /\S/.test(content));
  const spellings = specials.map(({ content }) => content.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  // The search for one character is far quicker than the pattern, and most tokenizers' tokens all start with one or two.
  return { starts: [...new Set(specials.map(({ content }) => content[0]))], pattern: new RegExp(spellings.join("|")) };
});

/** Other special tokens, such as the end of an image or a box, may be meant. */
const endTokensOf = cached((encoder: Encoder) => {
  const { config, addedTokens } = encoder.tokenizer;
  const named = [config.specialTokens.eos_token, config.specialTokens.pad_token, "<|endoftext|>"];
  const endOfTurn = encoder.hasTemplate ? encoder.endOfTurn() : undefined;
  const isEnd = (id: number, content: string): boolean => id === endOfTurn?.id || named.includes(content);
  return {
    tokens: addedTokens.flatMap(({ id, content }) => (isEnd(id, content) && /\S/.test(content) ? [content] : [])),
    endsTurns: endOfTurn !== undefined,
  };
});

function withoutEndTokens(text: string, tokens: string[]): string {
  for (let rest = text; ; ) {
    const trimmed = rest.trimEnd();
    const token = tokens.find((each) => trimmed.endsWith(each));
    if (!token) return rest;
    rest = trimmed.slice(0, -token.length);
  }
}

export default defineRule({
  code: "special-token-in-content",
  rank: 130,
  severity: "warning",
  summary: "A special token is written out in the text",
  why: "It becomes the real control token, which starts or ends a turn where there is none.",
  fix: "Remove it, unless the text is meant to hold control tokens.",
  encoded(subject, report) {
    const { example, passages, encoded, model } = subject;
    const { starts, pattern } = specialTokensOf(model.tokenizer);
    for (const passage of passages) {
      let { text } = passage;
      if (!starts.some((start) => text.includes(start)) || !pattern.test(text)) continue;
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
  repairs: "Removes an end token that is written out at the end of a turn or a text, where one is added anyway.",
  repair({ examples, encoder, sides }) {
    if (!encoder) return [];
    const { tokens, endsTurns } = endTokensOf(encoder);
    const { eos_token: eos } = encoder.tokenizer.config.specialTokens;
    return examples.flatMap(({ example, passages, locate }, index) => {
      const isChat = example.kind === "conversation";
      if (isChat ? !endsTurns : eos === undefined) return [];
      return (isChat ? passages : passages.slice(-1)).flatMap(({ kind, text, place }) => {
        const bare = withoutEndTokens(text, tokens);
        if (kind !== "content" || bare === text) return [];
        const ids = !isChat && text === bare + eos ? sides()?.[index]?.ids : undefined;
        if (ids && ids.at(-1) !== ids.at(-2)) return [];
        const last = stringsAt(locate(place)).findLast(({ value }) => withoutEndTokens(value, tokens) !== value);
        const what = `Removed ${quote(text.slice(bare.length).trim())} from the end.`;
        return last ? [{ steps: last.steps, to: withoutEndTokens(last.value, tokens), what }] : [];
      });
    });
  },
});
