// How a template writes a turn, found once by rendering a conversation of our own.
import type { Json, JsonObject } from "../../json/value";
import type { Conversation, Message } from "../records/record";
import type { ChatRendering } from "../templates/chat";
import { attempt } from "../templates/errors";

export type Render = (conversation: Conversation, generationPrompt?: boolean) => ChatRendering;

export interface TurnStyle {
  /** What the generation prompt has of the stretch that the template writes for an answer. */
  header: string;
  /** The same after a tool's result, where some templates prompt in other words or in none. */
  headerAfterResult: string;
  /** Whether that stretch has anything after the answer. In GLM it has not: the next turn's role token ends it. */
  closesTurns: boolean;
  /** The tag that ends a conversation whose last turn is a call. */
  callEnd?: string;
  /** What the model writes before and after an answer's text, if a prompt is the start of its conversation. */
  around?: [before: string, after: string];
  /** Whether the template writes only lists of parts, and no strings. */
  needsParts: boolean;
  /** A question and `ANSWER`, as the template takes them. */
  exchange: Conversation;
}

export const ANSWER = "Qzanswer";
const question: Message = { role: "user", content: "Qzquestion" };
const system: Message = { role: "system", content: "Qzsystem" };
/** Mistral's templates take only ids of nine characters. */
const CALL_ID = "Qzcallid0";
const result: Message = { role: "tool", tool_call_id: CALL_ID, name: "f", content: "Qzresult" };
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
  // The templates of some vision models write only lists of parts.
  for (const write of [(message: Message) => message, asParts]) {
    const written = (messages: Message[]): Conversation => probe(like, messages.map(write));
    const after = (prompt: Message[]): AnswerStyle | undefined =>
      attempt(() => answerStyleOf(render, written, prompt, hasGenerationPrompt));
    const plain = after([question]);
    const prompt = plain ? [question] : [system, question];
    const style = plain ?? after(prompt);
    if (!style) continue;
    for (const given of [{ x: "x" }, '{"x": "x"}']) {
      const call = { id: CALL_ID, type: "function", function: { name: "f", arguments: given } };
      const calling = [...prompt, { role: "assistant", content: "", tool_calls: [call] }];
      const afterResult = after([...calling, result]);
      if (!afterResult) continue;
      const callEnd = /<[^\s<>]+>$/.exec(attempt(() => render(written(calling)).text) ?? "")?.[0];
      return { ...style, headerAfterResult: afterResult.header, callEnd };
    }
    return { ...style, headerAfterResult: style.header };
  }
  return undefined;
}

type AnswerStyle = Omit<TurnStyle, "headerAfterResult" | "callEnd">;

export function asParts(message: Message): Message {
  return { ...message, content: [{ type: "text", text: message.content ?? "" }] };
}

function answerStyleOf(
  render: Render,
  written: (messages: Message[]) => Conversation,
  prompt: Message[],
  hasGenerationPrompt: boolean,
): AnswerStyle | undefined {
  const exchange = written([...prompt, { role: "assistant", content: ANSWER }]);
  const { text, turns } = render(exchange);
  const answerAt = text.indexOf(ANSWER);
  if (answerAt < 0 || (prompt.length === 1 && !text.includes(`${question.content}`))) return undefined;
  const turn = turns.findLast(
    ({ message, start, end }) => (message as Message).role === "assistant" && start <= answerAt && answerAt < end,
  ) ?? { start: answerAt, end: text.length };
  const prompted = render(written(prompt), true).text;
  // A template may write earlier turns otherwise once there is an answer, so both texts count from the prompt's last word.
  const tailOf = (whole: string): string => whole.slice(Math.max(whole.lastIndexOf(`${prompt.at(-1)?.content}`), 0));
  const header = tailOf(prompted).slice(sharedLength(tailOf(text.slice(0, turn.start)), 0, tailOf(prompted)));
  // Command R7B ends every text with a generation prompt, unasked.
  const isPrompted = hasGenerationPrompt || sharedLength(text, turn.start, header) > 0;
  const ending = text.slice(answerAt + ANSWER.length, turn.end);
  return {
    header: isPrompted ? header : text.slice(turn.start, answerAt).replace(/^\s+$/, ""),
    closesTurns: ending.trim() !== "",
    around: text.startsWith(prompted) ? [text.slice(prompted.length, answerAt), ending.trimEnd()] : undefined,
    needsParts: Array.isArray(exchange.messages[0].content),
    exchange,
  };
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
