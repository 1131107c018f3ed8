import { turnRenderedEmpty } from "../../encode/audit";
import { callsOf } from "../../records/calls";
import { contentText, partText } from "../../records/content";
import { lossOf } from "../../records/loss";
import type { Message } from "../../records/record";
import { defineRule } from "../rule";

export default defineRule({
  code: "empty-assistant-turn",
  rank: 70,
  severity: "warning",
  summary: "An answer is empty, or renders empty",
  why: "The model learns to answer with nothing.",
  fix: "Fill in the answer or drop the row.",
  conversation({ messages, numPromptMessages = 0 }, report) {
    for (let turn = numPromptMessages; turn < messages.length; turn++)
      if (isEmptyAnswer(messages[turn]))
        report({ what: "The assistant turn is empty.", place: { turn, key: "content" } });
  },
  example({ example }, report) {
    if (example.kind === "completion" && !/\S/.test(example.completion))
      report({ what: "The completion is empty.", place: { field: "completion" } });
  },
  encoded({ example, encoded: { lost } }, report) {
    if (!lost || example.kind !== "conversation") return;
    const turn = turnRenderedEmpty(example, lost, "assistant", example.numPromptMessages);
    if (turn === undefined || isUntrained(example.messages[turn])) return;
    const what = "The template writes nothing of what the assistant turn holds.";
    report({ what, cause: what, fix: "Use a template that prints it.", place: { turn } });
  },
});

function isUntrained(message: Message): boolean {
  return lossOf(message)?.isTrained === false;
}

function isEmptyAnswer(message: Message): boolean {
  if (message.role !== "assistant" || /\S/.test(contentText(message))) return false;
  const { content, refusal } = message;
  const hasOtherParts = Array.isArray(content) && content.some((part) => partText(part) === undefined);
  const hasCalls = callsOf(message).length > 0;
  return !(hasOtherParts || hasCalls || refusal || isUntrained(message));
}
