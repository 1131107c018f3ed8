// Finds what the assistant wrote in a template's output, where the template does not mark it.
//
// The engine notes what each turn of a loop over the messages wrote, so one rendering of the whole conversation is
// enough, and a template that rewrites earlier turns cannot mislead it. A template with no such loop takes one more.
// Shorter renderings are left only for its calls and reasoning.
import { callsOf, isToolResult } from "../records/calls";
import { REASONING_KEYS } from "../records/content";
import type { Conversation, Message } from "../records/record";
import type { ChatRendering } from "../templates/chat";
import { attempt } from "../templates/errors";
import type { Stretch } from "../templates/scope";
import { type Render, sharedLength, type TurnStyle } from "./style";

export interface Answer extends Stretch {
  /** The index of its message, where that is known. */
  message?: number;
}

export interface Derivation {
  conversation: Conversation;
  generationPrompt: boolean;
  rendering: ChatRendering;
  render: Render;
  style: TurnStyle | undefined;
  /** The special tokens that may end a turn from outside it, longest first. */
  endTokens: readonly string[];
}

/** For each message, the longest stretch that a loop wrote for it. */
export function turnsByMessage({ turns, messages }: ChatRendering): (Stretch | undefined)[] {
  const found = new Array<Stretch | undefined>(messages.length).fill(undefined);
  const objects: readonly unknown[] = messages;
  const copies: ChatRendering["turns"] = [];
  let index = 0;
  let indices: Map<unknown, number> | undefined;
  for (const turn of turns) {
    if (objects[index] !== turn.message && objects[++index] !== turn.message) {
      indices ??= new Map(objects.map((message, position) => [message, position]));
      index = indices.get(turn.message) ?? -1;
    }
    const known = found[index];
    if (index < 0) copies.push(turn);
    else if (!known || turn.end - turn.start > known.end - known.start) found[index] = turn;
  }
  if (copies.length > 0) addCopies(found, copies, messages);
  return found;
}

/** Mistral's templates loop over messages of their own making, one for each run of turns by the same speaker. */
function addCopies(found: (Stretch | undefined)[], copies: ChatRendering["turns"], messages: Message[]): void {
  for (const role of ["user", "assistant"]) {
    const own = copies.filter(({ message }) => (message as Message).role === role);
    const all = [...messages.keys()].filter((index) => messages[index].role === role);
    const lasts = own.length === all.length ? all : all.filter((index) => messages[index + 1]?.role !== role);
    if (lasts.length !== own.length || all.some((index) => found[index])) continue;
    for (const index of all) found[index] = { start: 0, end: 0 };
    for (const [position, index] of lasts.entries()) found[index] = own[position];
  }
}

/** In the order of the text, or nothing where an answer cannot be found for certain. */
export function deriveAnswers(derivation: Derivation): Answer[] | undefined {
  const { rendering, style } = derivation;
  const turns = turnsByMessage(rendering);
  const answers: Answer[] = [];
  let located: (Stretch | undefined)[] | undefined;
  for (let message = 0; message < turns.length; message++) {
    if (rendering.messages[message].role !== "assistant") continue;
    const turn = turns[message];
    if (turn?.end === 0) continue;
    const isTraced = turn && style && (turns[message + 1] || !holdsNextMessage(rendering, turn, message));
    if (!isTraced) located ??= byMarkedRendering(derivation);
    const whole = isTraced
      ? { start: turn.start + headerLength(rendering, style, turn, message), end: turn.end }
      : (located?.[message] ?? byShorterRenderings(derivation, message));
    if (!whole) return undefined;
    let { start } = whole;
    // Gemma 4 writes tools' results inside the assistant's turn.
    for (
      let next = message + 1, inner = turns[next];
      inner && inner.start >= start && inner.end <= whole.end;
      inner = turns[++next]
    ) {
      if (rendering.messages[next].role === "assistant") break;
      // The model stops by writing the tag that opens the first of them.
      const stop = start < inner.start ? (style?.callEnd ?? "") : "";
      const end = inner.start + (rendering.text.startsWith(stop, inner.start) ? stop.length : 0);
      answers.push({ message, start, end });
      start = inner.end;
    }
    if (start < whole.end || start === turn?.end)
      answers.push({ message, start, end: endOfAnswer(derivation, start, whole.end) });
  }
  return answers.filter(({ start, end }) => start < end).sort((a, b) => a.start - b.start);
}

function holdsNextMessage({ text, messages }: ChatRendering, turn: Stretch, index: number): boolean {
  const next = messages[index + 1]?.content;
  if (typeof next !== "string" || next.trim() === "" || messages[index + 1].role === "system") return false;
  return (
    text.slice(turn.start, turn.end).includes(next.trim()) && !String(messages[index].content).includes(next.trim())
  );
}

function firstMessages(
  { conversation, render }: Derivation,
  count: number,
  generationPrompt: boolean,
): string | undefined {
  return attempt(
    () => render({ ...conversation, messages: conversation.messages.slice(0, count) }, generationPrompt).text,
  );
}

export function headerBefore({ messages }: ChatRendering, style: TurnStyle, index: number): string {
  return isToolResult(messages[index - 1]?.role) ? style.headerAfterResult : style.header;
}

function headerLength(rendering: ChatRendering, style: TurnStyle, turn: Stretch, index: number): number {
  const { text, messages } = rendering;
  const before = messages[index - 1]?.role;
  const whole = headerBefore(rendering, style, index);
  if (text.startsWith(whole, turn.start)) return Math.min(whole.length, turn.end - turn.start);
  const header = whole.trimStart();
  let start = turn.start;
  while (start < turn.end && text.charCodeAt(start) <= 32) start++;
  let shared = sharedLength(text, start, header);
  // A loop's first turn may write BOS or a system prompt of its own before the header.
  if (shared < header.length && (index === 0 || before === "system")) {
    for (let at = text.indexOf(header[0], start + 1); at >= 0 && at < turn.end; at = text.indexOf(header[0], at + 1)) {
      const length = sharedLength(text, at, header);
      if (length > shared) [start, shared] = [at, length];
    }
  }
  return shared > 0 ? Math.min(start + shared, turn.end) - turn.start : 0;
}

/** Renders once more with each plain answer's text between two marks. It counts if the text is otherwise the same. */
function byMarkedRendering(derivation: Derivation): (Stretch | undefined)[] {
  const { conversation, rendering, render, style, generationPrompt } = derivation;
  if (!style?.around) return [];
  const messages = conversation.messages.map((message, index) => {
    const { role, content } = message;
    const isPlain = callsOf(message).length === 0 && !REASONING_KEYS.some((key) => message[key]);
    if (role !== "assistant" || typeof content !== "string" || !isPlain || content !== content.trim()) return message;
    return { ...message, content: `\ufdd0${index}\ufdd0${content}\ufdd1` };
  });
  const marked = attempt(() => render({ ...conversation, messages }, generationPrompt).text) ?? "";
  const [before, after] = style.around;
  const { text } = rendering;
  const found: (Stretch | undefined)[] = [];
  let numMarks = 0;
  const unmarked = marked.replace(/\ufdd0(\d+)\ufdd0([^\ufdd0\ufdd1]*)\ufdd1/g, (all, index, content, at) => {
    const [start, end] = [at - numMarks, at - numMarks + content.length];
    numMarks += all.length - content.length;
    found[index] = {
      start: text.endsWith(before, start) ? start - before.length : start,
      end: end + sharedLength(text, end, after),
    };
    return content;
  });
  return unmarked === text ? found : [];
}

/** Sound only where the conversation up to the answer renders as the start of the whole. */
function byShorterRenderings(derivation: Derivation, index: number): Stretch | undefined {
  const { text } = derivation.rendering;
  const [before, after] = [firstMessages(derivation, index, false), firstMessages(derivation, index + 1, false)];
  if (before !== undefined && before === after) return { start: 0, end: 0 };
  const prompt = firstMessages(derivation, index, true);
  if (prompt === undefined || after === undefined || !text.startsWith(after) || !after.startsWith(prompt))
    return undefined;
  return { start: prompt.length, end: after.length };
}

/** The end-of-turn token is trained. The white space after it is not, since the model has stopped by then. */
function endOfAnswer(
  { rendering: { text }, style, generationPrompt, endTokens }: Derivation,
  start: number,
  turnEnd: number,
): number {
  let end = turnEnd;
  // Zephyr writes the generation prompt inside the last turn of its loop.
  if (generationPrompt && style?.header && end === text.length && text.endsWith(style.header))
    end -= style.header.length;
  if (style?.closesTurns === false) return end + (endTokens.find((token) => text.startsWith(token, end))?.length ?? 0);
  while (end > start && text.charCodeAt(end - 1) <= 32) end--;
  return end;
}

/** The template's generation blocks, each with its message where that can be told. */
export function markedAnswers(rendering: ChatRendering): Answer[] | undefined {
  const answers: Answer[] = [];
  let reached = 0;
  for (const block of rendering.generated) {
    const start =
      block.text === undefined ? block.start : rendering.text.indexOf(block.text, Math.max(block.start, reached));
    if (start < 0) return undefined;
    reached = block.text === undefined ? block.end : start + block.text.length;
    // A block around other blocks ends after them.
    while (answers.length > 0 && answers[answers.length - 1].start >= start) answers.pop();
    if (start < reached) answers.push({ start, end: reached });
  }
  const turns = turnsByMessage(rendering);
  const assistants = [...turns.keys()].filter((index) => rendering.messages[index].role === "assistant");
  let next = 0;
  for (const [position, answer] of answers.entries()) {
    let index = next;
    while (index < turns.length && (turns[index]?.end ?? 0) <= answer.start) index++;
    if ((turns[index]?.start ?? Infinity) <= answer.start) answer.message = next = index;
    else if (answers.length === assistants.length) answer.message = assistants[position];
  }
  return answers;
}
