import { hasAnswer, hasKnownRoles } from "../passages";
import { defineRule } from "../rule";

export default defineRule({
  code: "no-assistant-turn",
  rank: 50,
  severity: "error",
  summary: "The conversation has no answer",
  why: "The model has no answer to learn, and a batch of such rows has a loss of NaN.",
  fix: "Add the answer or drop the row. If the rows are prompts for RL, map their column to prompt.",
  conversation(conversation, report, { trainsAll }) {
    if (conversation.isPromptOnly || hasAnswer(conversation) || !hasKnownRoles(conversation)) return;
    report({
      cause: "There is no answer.",
      what: `No assistant turn ${conversation.numPromptMessages ? "follows the prompt" : "is in the conversation"}.`,
      place: { turn: conversation.messages.length - 1 },
      ...(trainsAll && { severity: "warning", why: "The model learns only to write prompts." }),
    });
  },
});
