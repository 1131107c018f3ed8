// Which of a conversation's text is trained: what the option says, and what each turn says of itself.
import { contentText } from "../records/content";
import { lossOf, type TurnLoss } from "../records/loss";
import type { Conversation } from "../records/record";
import type { ChatRendering } from "../templates/chat";
import type { Stretch } from "../templates/scope";
import { type Answer, turnsByMessage } from "./answers";
import type { TrainOn } from "./encoder";

/** The trained stretches in order, or nothing if one of them cannot be found. `endTokens` may close a turn. */
export function trainedText(
  answers: Answer[],
  { messages, numPromptMessages = 0 }: Conversation,
  rendering: ChatRendering,
  trainOn: TrainOn,
  endTokens: readonly string[],
): Answer[] | undefined {
  const last = trainOn === "last" ? messages.findLastIndex(({ role }) => role === "assistant") : 0;
  const first = Math.max(last, numPromptMessages);
  const losses = messages.map(lossOf);
  if (first === 0 && !losses.some(Boolean)) return answers;
  const isLeftOut = (index: number): boolean => index < first || losses[index]?.isTrained === false;
  const isInDoubt = (index: number): boolean =>
    messages[index].role === "assistant" && (isLeftOut(index) || losses[index]?.untrained !== undefined);
  if (answers.some(({ message }) => message === undefined) && messages.some((_, index) => isInDoubt(index)))
    return undefined;
  const trained = answers.filter(({ message }) => message === undefined || !isLeftOut(message));
  if (!losses.some(Boolean)) return trained;

  const { text } = rendering;
  const turns = turnsByMessage(rendering);
  const ranges = new Map<number | undefined, Stretch>();
  for (const { message, start, end } of trained)
    ranges.set(message, { start: ranges.get(message)?.start ?? start, end });
  const gaps: Stretch[] = [];
  for (const [message, loss] of losses.entries()) {
    if (!loss || isLeftOut(message)) continue;
    const content = contentText(messages[message]);
    if (messages[message].role !== "assistant" && loss.isTrained && content.trim() !== "") {
      // As in axolotl: its text, and the token that ends it.
      const turn = turns[message];
      const start = turn ? text.lastIndexOf(content.trim(), turn.end - content.trim().length) : -1;
      if (!turn || start < turn.start) return undefined;
      const [, ending = ""] = /^(\s*)/.exec(text.slice(start + content.trim().length, turn.end)) ?? [];
      const end = start + content.trim().length + ending.length;
      const closer = endTokens.find((token) => text.startsWith(token, end));
      const stretch = { start, end: closer ? end + closer.length : end - ending.length };
      ranges.set(message, stretch);
      trained.push({ message, ...stretch });
    }
    const range = ranges.get(message);
    const own = range ? untrainedIn(text, range, content, loss) : [];
    if (!own) return undefined;
    gaps.push(...own);
  }
  return without(trained.sort(byStart), gaps.sort(byStart));
}

/** What is left out where all tokens are trained, or nothing if some of it cannot be found. */
export function untrainedText({ messages }: Conversation, rendering: ChatRendering): Stretch[] | undefined {
  const losses = messages.map(lossOf);
  if (!losses.some(Boolean)) return [];
  const turns = turnsByMessage(rendering);
  const gaps: Stretch[] = [];
  for (const [index, loss] of losses.entries()) {
    if (!loss || (loss.isTrained !== false && !loss.untrained)) continue;
    const turn = turns[index];
    const own =
      turn &&
      (loss.isTrained === false ? [turn] : untrainedIn(rendering.text, turn, contentText(messages[index]), loss));
    if (!own) return undefined;
    for (const { start, end } of own) if (start < end) gaps.push({ start, end });
  }
  return gaps.sort(byStart);
}

function byStart(a: Stretch, b: Stretch): number {
  return a.start - b.start;
}

/** Finds the pieces of a turn's text from the last one back, since a template may trim them or put text between. */
function untrainedIn(text: string, range: Stretch, content: string, loss: TurnLoss): Stretch[] | undefined {
  const { untrained = [] } = loss;
  const cuts = [...new Set([0, ...untrained.flatMap(({ start, end }) => [start, end]), content.length])];
  cuts.sort((a, b) => a - b);
  const gaps: Stretch[] = [];
  let written = text.slice(range.start, range.end);
  const wholeAt = written.lastIndexOf(content);
  if (wholeAt >= 0)
    return untrained.map(({ start, end }) => ({
      start: range.start + wholeAt + start,
      end: range.start + wholeAt + end,
    }));
  for (let index = cuts.length - 2; index >= 0; index--) {
    const whole = content.slice(cuts[index], cuts[index + 1]);
    const piece = written.includes(whole) ? whole : whole.trim();
    const at = written.lastIndexOf(piece);
    const isUntrained = untrained.some(({ start, end }) => start <= cuts[index] && cuts[index] < end);
    if (at < 0 && isUntrained) return undefined;
    if (at < 0) continue;
    if (isUntrained) gaps.push({ start: range.start + at, end: range.start + at + piece.length });
    written = written.slice(0, at);
  }
  return gaps;
}

/** Both lists are in order. */
export function without(stretches: Answer[], gaps: Stretch[]): Answer[] {
  const kept: Answer[] = [];
  let next = 0;
  for (const { message, start: first, end } of stretches) {
    let start = first;
    while (next < gaps.length && gaps[next].end <= start) next++;
    for (let index = next; index < gaps.length && gaps[index].start < end; index++) {
      if (start < gaps[index].start) kept.push({ message, start, end: gaps[index].start });
      start = Math.max(start, gaps[index].end);
    }
    if (start < end) kept.push({ message, start, end });
  }
  return kept;
}
