// Given no markers, Unsloth reads them off the chat template. It renders three exchanges, and looks between the turns.
import type { Message } from "../../records/record";
import type { Tokenizer } from "../../tokenizer/tokenizer";
import { crash, RowFailure } from "../failure";
import type { ChatTemplate } from "../profile";
import { markerOf, type ResponseRules, startsAt } from "./responses";

const [QUESTION, ANSWER] = ["Qzx7Question", "Qzx7Answer"];

type Wrap = (text: string) => Message["content"];
const asText: Wrap = (text) => text;
const asParts: Wrap = (text) => [{ type: "text", text }];

function undetected(): never {
  return crash("It cannot find its markers in this chat template.", "Set instruction_part and response_part.");
}

function withoutLeading(text: string, ...prefixes: string[]): string {
  const prefix = prefixes.find((candidate) => candidate && text.startsWith(candidate));
  return prefix ? withoutLeading(text.slice(prefix.length), ...prefixes) : text;
}

/** The texts from each `from` to the next `to`. */
function gapsIn(text: string, from: string, to: string): string[] {
  return [...text.matchAll(new RegExp(`${from}(?=(.*?)${to})`, "gs"))].map((match) => match[1]);
}

function commonest(texts: string[]): string {
  const countOf = (text: string): number => texts.filter((other) => other === text).length;
  return texts.toSorted((a, b) => countOf(b) - countOf(a))[0] ?? "";
}

export function findMarkers(
  template: ChatTemplate,
  tokenizer: Tokenizer,
): Pick<ResponseRules, "instruction" | "response"> {
  const render = (messages: Message[], generationPrompt = false): string | undefined => {
    try {
      return template.render({ messages }, { generationPrompt }).text;
    } catch (error) {
      if (error instanceof RowFailure) return undefined;
      throw error;
    }
  };
  const exchange = (question: Message["content"], answer: Message["content"]): Message[] => [
    { role: "user", content: question },
    { role: "assistant", content: answer },
  ];
  const forms = [
    [asText, asText],
    [asParts, asParts],
    [asParts, asText],
  ].map(([ask, answer]) => {
    const messages = [0, 1, 2].flatMap(() => exchange(ask(QUESTION), answer(ANSWER)));
    return { ask, answer, messages, whole: render(messages) ?? "" };
  });
  const { ask, answer, messages, whole } =
    forms.find((form) => form.whole.includes(QUESTION) && form.whole.includes(ANSWER)) ?? undetected();

  const { bos_token: bos = "", eos_token: eos = "" } = tokenizer.config.specialTokens;
  const specials = [
    ...tokenizer.addedTokens.map(({ content }) => content),
    ...Object.values(tokenizer.config.specialTokens),
  ]
    .filter(Boolean)
    .sort((a, b) => b.length - a.length);
  const specialAt = (text: string): string => specials.find((token) => text.startsWith(token)) ?? "";
  const spaceAt = (text: string): string => /^\s*/.exec(text)?.[0] ?? "";
  const withoutShared = (a: string, b: string): [string, string] => {
    const shared = (spaceAt(a) === spaceAt(b) && spaceAt(a)) || (b.startsWith(specialAt(a)) ? specialAt(a) : "");
    return shared ? withoutShared(a.slice(shared.length), b.slice(shared.length)) : [a, b];
  };
  const isOnlyMarkup = (text: string): boolean => {
    const { length } = specialAt(text) || spaceAt(text);
    return text === "" || (length > 0 && isOnlyMarkup(text.slice(length)));
  };

  const answerGaps = gapsIn(whole, QUESTION, ANSWER);
  const [answerGap, questionGap] = [commonest(answerGaps), commonest(gapsIn(whole, ANSWER, QUESTION))];
  const [prompted, bare] = [true, false].map((flag) => render(messages.slice(0, -1), flag) ?? undetected());
  const tailOf = (text: string): string => (text.includes(QUESTION) ? (text.split(QUESTION).at(-1) ?? "") : "");
  const header = prompted === bare ? "" : withoutShared(tailOf(prompted), tailOf(bare))[0];
  const trimmed = (text: string): string => withoutLeading(text, " ", "\t", eos, bos);
  let [response, instruction] = [trimmed(answerGap), trimmed(questionGap)];
  if (header && header === answerGap) {
    [response, instruction] = withoutShared(header, questionGap);
    instruction = trimmed(instruction);
  } else if (header && answerGap.endsWith(header)) {
    [response, instruction] = [header, withoutLeading(questionGap, answerGap.slice(0, -header.length))];
  }

  // The end of a user's turn is no part of the marker if an image can come between the two.
  const closing = isOnlyMarkup(tailOf(bare)) ? tailOf(bare) : "";
  if (closing && response.startsWith(closing) && response !== closing) {
    const withImage = render(exchange([{ type: "text", text: QUESTION }, { type: "image" }], answer(ANSWER)));
    if (withImage?.includes(response.slice(closing.length)) && !withImage.includes(response))
      [response, instruction] = [response.slice(closing.length), withoutLeading(instruction, closing)];
  }

  // Nor is an empty think block that an answer's own reasoning replaces.
  const block = /<([^\s/>]+)>\s*<\/\1>\s*$/.exec(response) ?? /<\/([^\s/>]+)>\s*$/.exec(response);
  if (block && block.index > 0) {
    const start = response.slice(0, block.index);
    const reasoned = render(exchange(ask(QUESTION), answer(`<${block[1]}>why</${block[1]}>${ANSWER}`))) ?? "";
    const at = reasoned.lastIndexOf(start);
    if (at >= 0 && !reasoned.startsWith(response, at)) response = start;
  }

  // Where the last answer has another header than the earlier ones, the marker is what they share.
  const [lastGap = "", offset] = [answerGaps.at(-1), response ? answerGap.indexOf(response) : -1];
  if (offset >= 0 && !lastGap.includes(response) && lastGap.startsWith(answerGap.slice(0, offset))) {
    let shared = answerGap.slice(offset);
    const endsWell = (): boolean => /\s$/.test(shared) || specials.some((token) => shared.endsWith(token));
    while (shared && !(lastGap.startsWith(shared, offset) && endsWell())) shared = shared.slice(0, -1);
    if (shared.trim() && !questionGap.includes(shared) && answerGaps.every((gap) => gap.includes(shared)))
      response = shared;
  }

  const ids = tokenizer.encode(whole);
  const countOf = (text: string): number => {
    const { core } = markerOf(text, tokenizer);
    return core.length === 0 ? 0 : ids.filter((_, at) => startsAt(ids, at, core)).length;
  };
  const asTokenized = (found: string): string => {
    const text = found.replace(/^[ \t]+|[ \t]+$/g, "") || undetected();
    const spellings = [text, ` ${text}`, `\n${text}`];
    return (
      spellings.find((one) => countOf(one) >= 2) ??
      spellings.slice(0, 2).find((one) => countOf(one) >= 1) ??
      undetected()
    );
  };
  return { instruction: asTokenized(instruction), response: asTokenized(response) };
}
