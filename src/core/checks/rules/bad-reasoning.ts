import { REASONING_KEYS } from "../../records/content";
import type { Example } from "../../records/record";
import type { Passage } from "../passages";
import { defineRule, type Fault } from "../rule";

/** Only a tag at the start opens reasoning: later in an answer it may be talked about. */
const OPENING = /^\s*(?:<(think|thinking|seed:think|reasoning)>|\[THINK\])/;
const OPENED_TWICE = /<think>\s*(?:<\/think>\s*)?<think>/;
const DOUBLED = { why: "The model learns to reason twice before it answers.", fix: "Keep one of the two." };

export default defineRule({
  code: "bad-reasoning",
  rank: 78,
  severity: "warning",
  summary: "An answer's reasoning is left open, or given twice",
  why: "The model learns to stop before it has answered.",
  fix: "The answer was probably cut off: complete it or drop the row.",
  example({ example, passages }, report) {
    for (const passage of passages) {
      const fault = isAnswer(passage, example) ? reasoningFault(passage, example) : undefined;
      if (fault) report({ ...fault, cause: fault.what, place: passage.place });
    }
  },
  encoded({ example, passages, encoded }, report) {
    const opened = passages.find((passage) => isAnswer(passage, example) && OPENING.test(passage.text));
    if (!opened || !OPENED_TWICE.test(encoded.text) || passages.some(({ text }) => OPENED_TWICE.test(text))) return;
    const what = "The answer opens its reasoning after the prompt or the template has done so.";
    report({
      ...DOUBLED,
      what,
      cause: what,
      fix: "Leave the tags to the template, or use another one.",
      place: opened.place,
    });
  },
});

function isAnswer({ kind, role, place }: Passage, example: Example): boolean {
  const start = example.kind === "conversation" ? (example.numPromptMessages ?? 0) : 0;
  return kind === "content" && role === "assistant" && !("turn" in place && place.turn < start);
}

function reasoningFault({ text, place }: Passage, example: Example): Fault | undefined {
  const match = OPENING.exec(text);
  if (!match) return undefined;
  const [open, close] = match[1] ? [`<${match[1]}>`, `</${match[1]}>`] : ["[THINK]", "[/THINK]"];
  const end = text.indexOf(close);
  if (end < 0) return { what: `The answer opens ${open} and never closes it.` };
  if ([match[0].length, end + close.length].some((start) => text.slice(start).trimStart().startsWith(open)))
    return { ...DOUBLED, what: `The answer opens ${open} twice.` };
  const message = example.kind === "conversation" && "turn" in place ? example.messages[place.turn] : undefined;
  const key = REASONING_KEYS.find((name) => message?.[name]);
  return key && { ...DOUBLED, what: `The answer has reasoning both in ${open} and in "${key}".` };
}
