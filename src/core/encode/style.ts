// How a template writes a turn, found once by rendering a conversation of our own.
import type { Json, JsonObject } from "../../json/value";
import type { Conversation, Message } from "../records/record";
import type { ChatRendering } from "../templates/chat";
import { attempt } from "./failures";

export type Render = (conversation: Conversation, generationPrompt?: boolean) => ChatRendering;

export interface TurnStyle {
  /** What opens an assistant turn before the model writes: the generation prompt. */
  header: string;
  /** Whether the template writes anything after an answer. GLM does not: the next turn's role token ends it. */
  closesTurns: boolean;
  /** A question and `ANSWER`, as the template takes them. */
  exchange: Conversation;
}

export const ANSWER = "Qzanswer";
const question: Message = { role: "user", content: "Qzquestion" };
const system: Message = { role: "system", content: "Qzsystem" };
const parameters = { type: "object", properties: { x: { type: "string", description: "x" } }, required: ["x"] };
const tools: JsonObject[] = [{ type: "function", function: { name: "f", description: "f", parameters } }];

/** A conversation with the settings of another, but none of its text: what is learned from it holds for every row. */
function probe(like: Conversation, messages: Message[]): Conversation {
  return { kind: "conversation", messages, variables: like.variables, tools: like.tools && tools };
}

/** How much of `prompt` stands in `text` at `offset`, in whole words and tags: `<think>` shares none of `<tool>`. */
export function sharedLength(text: string, offset: number, prompt: string): number {
  let length = 0;
  while (length < prompt.length && text.charCodeAt(offset + length) === prompt.charCodeAt(length)) length++;
  if (length === prompt.length) return length;
  const tail = prompt.slice(Math.max(length - 64, 0), length);
  const partial = /[<[][^\s<>[\]]*$/.exec(tail) ?? (/\w/.test(prompt[length]) ? /\w+$/.exec(tail) : null);
  return length - (partial?.[0].length ?? 0);
}

export function turnStyleOf(render: Render, like: Conversation, hasGenerationPrompt: boolean): TurnStyle | undefined {
  const after = (prompt: Message[]): TurnStyle | undefined => {
    const exchange = probe(like, [...prompt, { role: "assistant", content: ANSWER }]);
    const { text, turns, messages } = render(exchange);
    const answerAt = text.indexOf(ANSWER);
    if (answerAt < 0) return undefined;
    const turn = turns.findLast(({ message }) => message === messages.at(-1)) ?? { start: answerAt, end: text.length };
    const asked = render(probe(like, prompt)).text;
    const prompted = render(probe(like, prompt), true).text;
    const header = hasGenerationPrompt
      ? prompted.slice(sharedLength(asked, 0, prompted))
      : text.slice(turn.start, answerAt);
    return {
      header: header.trimStart(),
      closesTurns: text.slice(answerAt + ANSWER.length, turn.end).trim() !== "",
      exchange,
    };
  };
  return attempt(() => after([question])) ?? attempt(() => after([system, question]));
}

/** Whether a template writes the text of a list of parts, in a turn of this role. */
export function takesParts(render: Render, like: Conversation, role: string): boolean {
  const content: Json = [{ type: "text", text: ANSWER }];
  const messages =
    role === "system"
      ? [{ role, content }, question]
      : role === "assistant"
        ? [question, { role, content }]
        : [{ role: "user", content }];
  const text = attempt(() => render(probe(like, messages)).text) ?? "";
  return text.includes(ANSWER) && !new RegExp(`text['"]: ?['"]${ANSWER}`).test(text);
}
