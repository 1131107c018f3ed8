// The one probe of a template: what it does with a few conversations of our own.

import type { Encoded, Encoder } from "../core/encode/encoder";
import { firstDifference, specialId, type TemplateTraits } from "../core/encode/traits";
import type { Conversation, Message } from "../core/records/record";
import type { Tokenizer } from "../core/tokenizer/tokenizer";

const QUESTION = "Which river is longest";
const ANSWER = "The Nile is longest";
const PROBE: Conversation = {
  kind: "conversation",
  messages: [
    { role: "user", content: QUESTION },
    { role: "assistant", content: ANSWER },
  ],
};

/** Contents that no template changes or writes itself. */
const MARK = "Qzx7Mark";

/** Gives nothing for a conversation that the template refuses. */
export type Render = (messages: Message[], generationPrompt: boolean) => string | undefined;

export function renderOf(encoder: Encoder): Render {
  return (messages, generationPrompt) => {
    const rendered = encoder.render({ kind: "conversation", messages }, { generationPrompt });
    return "problem" in rendered ? undefined : rendered.text;
  };
}

export function traitsOf(encoder: Encoder): TemplateTraits | undefined {
  if (!encoder.hasTemplate) return undefined;
  const turns = turnsOf(encoder.tokenizer, renderOf(encoder));
  const plain = encoder.encode(PROBE);
  const outcome = encoder.trainer?.encodeConversation(PROBE);
  // A trainer that is set up for other rows, such as pairs, refuses the probe.
  if (outcome && ("problem" in outcome || !outcome.sides[0]?.text.includes(ANSWER)))
    return { doublesBos: false, hasAnswerHeader: true, breaksPrefix: false, turns };
  const whole = outcome?.sides[0] ?? plain;
  const prompt = encoder.encode({ ...PROBE, messages: [PROBE.messages[0]] }, { generationPrompt: true });
  if ("problem" in whole) return { doublesBos: false, hasAnswerHeader: false, breaksPrefix: false, turns };
  const bos = specialId(encoder.tokenizer, "bos_token");
  return {
    doublesBos: bos !== undefined && whole.ids[0] === bos && whole.ids[1] === bos,
    hasAnswerHeader: "text" in prompt && prompt.text.length - prompt.text.lastIndexOf(QUESTION) - QUESTION.length >= 6,
    breaksPrefix: "ids" in prompt && "ids" in plain && firstDifference(prompt.ids, plain.ids) >= 0,
    turns,
    ending: whole.text.includes(ANSWER) ? endingOf(whole, encoder) : undefined,
  };
}

function endingOf({ text: whole, ids, mask }: Encoded, encoder: Encoder): TemplateTraits["ending"] {
  const { tokenizer } = encoder;
  const { stopIds, generateStop } = tokenizer.config;
  const text = whole.slice(whole.lastIndexOf(ANSWER) + ANSWER.length);
  const ending = tokenizer.encode(text);
  const isMarker = (id: number): boolean =>
    tokenizer.addedTokens.some((token) => token.id === id && /\S/.test(token.content));
  const own = encoder.endOfTurn()?.id;
  const end =
    (encoder.trainer && !ending.includes(own ?? -1) ? undefined : own) ??
    ending.find((id) => stopIds.includes(id) || isMarker(id));
  if (end === undefined) return { text };
  const isTrained = !mask || ids.some((id, index) => id === end && mask[index] === 1);
  // Generation stops at any stop token in the answer's ending, which may have several markers.
  const stops = generateStop?.ids ?? stopIds;
  const stopsGeneration = ending.subarray(0, ending.indexOf(end) + 1).some((id) => stops.includes(id));
  return { text, id: end, isTrained, stopsGeneration };
}

/** The start that two texts share, never ending inside an added token. */
function sharedStart(a: string, b: string, tokenizer: Tokenizer): string {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  for (const { content } of tokenizer.addedTokens) {
    const start = a.lastIndexOf(content, length - 1);
    if (start >= 0 && start < length && start + content.length > length) length = start;
  }
  return a.slice(0, length);
}

/** Renders a few conversations, and reads the affixes from the text between their contents. */
export function turnsOf(tokenizer: Tokenizer, render: Render): TemplateTraits["turns"] {
  const gaps = (generationPrompt: boolean, ...roles: string[]): string[] | undefined => {
    const messages = roles.map((role) => ({ role, content: MARK }));
    const parts = render(messages, generationPrompt)?.split(MARK);
    return parts?.length === roles.length + 1 ? parts : undefined;
  };
  const [head, tail] = gaps(true, "user") ?? [];
  if (head === undefined) return undefined;
  const userSuffix = sharedStart(tail, gaps(false, "user")?.[1] ?? tail, tokenizer);
  const end = gaps(false, "user", "assistant")?.[2] ?? "";
  const between = gaps(true, "user", "assistant", "user")?.[2] ?? "";
  // Some templates end the last reply otherwise than the earlier ones.
  const closing = sharedStart(end, between, tokenizer) || end;
  const rest = between.slice(between.startsWith(closing) ? closing.length : between.search(/(?<=.)<|$/s));
  const bos = tokenizer.config.specialTokens.bos_token ?? "";
  const opening = [rest, rest.trimStart()].find((each) => each && head.endsWith(each));
  // A bos before every user turn, and before no reply, belongs to the sequence: Llama 2 starts one for each exchange.
  const keepsBos = opening !== undefined && tail.includes(bos);
  const whole = opening ?? head;
  const userPrefix = whole.startsWith(bos) && !keepsBos ? whole.slice(bos.length) : whole;
  const isRegular = opening !== undefined && between.startsWith(closing);
  const modelSuffix = isRegular ? between.slice(0, between.length - userPrefix.length) : closing;
  const [systemHead, systemTail] = gaps(true, "system", "user") ?? [];
  const hasSystemTurn = systemTail?.endsWith(userPrefix);
  return {
    preamble: head.slice(0, head.length - userPrefix.length),
    affixes: {
      promptPrefixUser: userPrefix,
      promptSuffixUser: userSuffix,
      promptPrefixModel: tail.slice(userSuffix.length),
      promptSuffixModel: modelSuffix,
      promptPrefixSystem: hasSystemTurn ? systemHead : undefined,
      promptSuffixSystem: hasSystemTurn ? systemTail.slice(0, systemTail.length - userPrefix.length) : undefined,
    },
  };
}
