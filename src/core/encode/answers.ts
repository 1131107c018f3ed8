// Finds what the assistant wrote in a template's output, where the template does not mark it.
//
// The engine notes what each turn of a loop over the messages wrote, so one rendering of the whole conversation is
// enough, and a template that rewrites earlier turns cannot mislead it. Shorter renderings are only the fallback.
import type { Conversation } from "../records/record";
import type { ChatRendering } from "../templates/chat";
import type { Stretch } from "../templates/scope";
import { attempt } from "./failures";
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
  let index = 0;
  for (const turn of turns) {
    index = objects.indexOf(turn.message, Math.max(index, 0));
    if (index < 0) index = objects.indexOf(turn.message);
    const known = found[index];
    if (index >= 0 && (!known || turn.end - turn.start > known.end - known.start)) found[index] = turn;
  }
  return found;
}

/** In the order of the text, or nothing where an answer cannot be found for certain. */
export function deriveAnswers(derivation: Derivation): Answer[] | undefined {
  const { rendering, style } = derivation;
  const turns = turnsByMessage(rendering);
  const answers: Answer[] = [];
  for (let message = 0; message < turns.length; message++) {
    if (rendering.messages[message].role !== "assistant") continue;
    const turn = turns[message];
    const isTraced = turn && style && (turns[message + 1] || !holdsNextMessage(rendering, turn, message));
    const whole = isTraced
      ? { start: turn.start + headerLength(derivation, style, turn, message), end: turn.end }
      : byShorterRenderings(derivation, message);
    if (!whole) return undefined;
    let { start } = whole;
    // Gemma 4 writes tools' results inside the assistant's turn.
    for (
      let next = message + 1, inner = turns[next];
      inner && inner.start >= start && inner.end <= whole.end;
      inner = turns[++next]
    ) {
      if (rendering.messages[next].role === "assistant") break;
      answers.push({ message, start, end: inner.start });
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

function headerLength(derivation: Derivation, { header }: TurnStyle, turn: Stretch, index: number): number {
  const { text, messages } = derivation.rendering;
  let start = turn.start;
  while (start < turn.end && text.charCodeAt(start) <= 32) start++;
  let shared = sharedLength(text, start, header);
  // A loop's first turn may write BOS or a system prompt of its own before the header.
  if (shared < header.length && (index === 0 || messages[index - 1].role === "system")) {
    for (let at = text.indexOf(header[0], start + 1); at >= 0 && at < turn.end; at = text.indexOf(header[0], at + 1)) {
      const length = sharedLength(text, at, header);
      if (length > shared) [start, shared] = [at, length];
    }
  }
  if (shared > 0) return Math.min(start + shared, turn.end) - turn.start;
  if (header === "" || index === 0 || messages[index - 1].role === "user") return 0;
  // After a tool's result some templates prompt in other words.
  const prompt = firstMessages(derivation, index, true) ?? "";
  return Math.max(Math.min(sharedLength(text, 0, prompt), turn.end) - turn.start, 0);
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
