import type { Encoded } from "../../encode/encoder";
import { firstDifference } from "../../encode/traits";
import { callsOf } from "../../records/calls";
import { contentText, REASONING_KEYS } from "../../records/content";
import type { Completion, Conversation } from "../../records/record";
import type { Tokenizer } from "../../tokenizer/tokenizer";
import type { Edit } from "../edits";
import { cached, defineRule, type Model, quote, type Report } from "../rule";

const JOINT_LENGTH = 64;
const MOST_REMEMBERED = 100_000;
/** Rendering each prompt would double the job's time, so rows with the same `boundaryKey` are checked once. */
const checkedBoundaries = cached((_: Model) => new Set<string>());

export default defineRule({
  code: "prompt-not-prefix",
  rank: 170,
  severity: "warning",
  summary: "The ids at inference are not a prefix of the ids in training",
  why: "At inference the model starts from tokens that it never saw before an answer.",
  fix: "Let the prompt end where a token ends: look at the white space between it and the answer.",
  encoded({ example, encoded, model }, report) {
    if (example.kind === "conversation") checkConversation(example, encoded, model, report);
    if (example.kind === "completion") checkCompletion(example, encoded, model.tokenizer, report);
  },
  repairs: "Moves the spaces at the end of a prompt to the start of its completion.",
  repair({ examples, encoder }) {
    const [{ example: first, locate }] = examples;
    if (!encoder || first.kind !== "completion" || !first.prompt.endsWith(" ")) return [];
    const { tokenizer } = encoder;
    let end = first.prompt.length;
    while (first.prompt[end - 1] === " ") end--;
    const [to, spaces] = [first.prompt.slice(0, end), first.prompt.slice(end)];
    const answers = examples.map(({ example }) => (example as Completion).completion);
    const startsAll = (start: string): boolean =>
      answers.every((answer) => firstDifference(tokenizer.encode(start), tokenizer.encode(first.prompt + answer)) < 0);
    const prompt = locate({ field: "prompt" });
    if (prompt?.value !== first.prompt || startsAll(first.prompt) || !startsAll(to)) return [];
    const edits: Edit[] = [{ steps: prompt.steps, to, what: "Moved the last space to the completion." }];
    for (const [index, answer] of answers.entries()) {
      const place = examples[index].locate({ field: "completion" });
      if (place?.value !== answer) return [];
      edits.push({ steps: place.steps, to: spaces + answer, what: "Took the prompt's last space." });
    }
    return edits;
  },
});

function checkConversation(conversation: Conversation, whole: Encoded, model: Model, report: Report): void {
  const { encoder, traits } = model;
  const { messages, numPromptMessages } = conversation;
  const turn = messages.findLastIndex(({ role }) => role === "assistant");
  if (!traits || turn < Math.max(1, numPromptMessages ?? 0) || messages[turn - 1].role === "assistant") return;
  const checked = checkedBoundaries(model);
  const key = traits.hasAnswerHeader && !conversation.variables ? boundaryKey(conversation, turn) : undefined;
  if (key !== undefined && checked.has(key)) return;
  const prompt = encoder.encode(
    { ...conversation, messages: messages.slice(0, turn) },
    { generationPrompt: true, defer: true },
  );
  // A trainer that writes another text has a finding of its own.
  const own = encoder.trainer && encoder.encode(conversation);
  const isOwn = !own || ("ids" in own && firstDifference(own.ids.subarray(0, -1), whole.ids) < 0);
  const isSound = key !== undefined && "text" in prompt && joinsCleanly(prompt.text, whole.text, model.tokenizer);
  const what = !isSound && "ids" in prompt && isOwn && describeDifference(prompt.ids, whole.ids, model.tokenizer);
  // Where the texts differ, the template is the cause, whatever row shows it.
  if (what && !traits.breaksPrefix && whole.text.startsWith(prompt.text)) {
    report({ what, place: { turn, key: "content" } });
    return;
  }
  if (key !== undefined && checked.size < MOST_REMEMBERED) checked.add(key);
  const fix = "Write the rows as the template prompts for them, or change its generation prompt.";
  if (what) report({ what, fix, once: true });
}

/** Where a header parts the question from the answer, the text around their joint decides. */
function joinsCleanly(prompt: string, whole: string, tokenizer: Tokenizer): boolean {
  if (!whole.startsWith(prompt)) return false;
  const start = Math.max(0, prompt.length - JOINT_LENGTH);
  const [before, both] = [prompt.slice(start), whole.slice(start, prompt.length + JOINT_LENGTH)];
  return firstDifference(tokenizer.encode(before), tokenizer.encode(both)) < 0;
}

function checkCompletion({ prompt }: Completion, whole: Encoded, tokenizer: Tokenizer, report: Report): void {
  const own = tokenizer.encode(prompt);
  if (firstDifference(own, whole.ids) < 0) return;
  const numFramed = tokenizer.frames.single.findIndex((part) => "sequence" in part);
  const what = describeDifference(own, whole.ids.subarray(Math.max(0, numFramed)), tokenizer);
  const fix = prompt.endsWith(" ") ? "Move the prompt's last space to the start of the completion." : undefined;
  if (what)
    report({
      what,
      cause: fix && "The prompt ends in a space, which joins the answer's first token.",
      fix,
      place: { field: "prompt" },
    });
}

function describeDifference(prompt: Uint32Array, whole: Uint32Array, tokenizer: Tokenizer): string | undefined {
  const at = firstDifference(prompt, whole);
  if (at < 0) return undefined;
  const spell = (ids: Uint32Array): string =>
    Array.from(ids.subarray(at, at + 3), (id) => quote(Buffer.from(tokenizer.tokenBytes(id)).toString())).join(" ");
  return `At inference the prompt has ${spell(prompt)} where training has ${spell(whole) || "nothing"}.`;
}

/** All that decides the tokens where a prompt ends and its answer starts: the turns' kinds, and the answer's first characters. */
export function boundaryKey({ messages, tools, documents }: Conversation, turn: number): string {
  let kinds = `${tools?.length ? "T" : ""}${documents ? "D" : ""}`;
  for (const message of messages) {
    kinds += message.role[0];
    if (message.role !== "assistant") continue;
    if (callsOf(message).length > 0) kinds += "C";
    if (REASONING_KEYS.some((key) => message[key])) kinds += "R";
    if (contentText(message).includes("</think>")) kinds += "K";
  }
  const answer = contentText(messages[turn]);
  if (/^[A-Za-z]{2}/.test(answer)) return kinds + answer.slice(0, 2).padStart(3);
  // Cut from a copy: a slice would keep the whole answer alive in the set.
  const start = /^\s*(?:\p{L}{1,2}|\P{L}{0,12})/u.exec(answer.slice(0, 40))?.[0] ?? "";
  return `${kinds} ${JSON.stringify(start)}`;
}
