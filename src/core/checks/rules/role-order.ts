import { callsOf, isToolResult } from "../../records/calls";
import type { Message } from "../../records/record";
import { hasAnswer, hasKnownRoles, isSystem } from "../passages";
import { defineRule } from "../rule";

export default defineRule({
  code: "role-order",
  rank: 60,
  severity: "warning",
  summary: "The turns are in an order that no chat has",
  why: "The model learns an order that it will not meet at inference, and strict templates refuse it.",
  fix: "Merge, move or remove the turn.",
  conversation(conversation, report) {
    if (!hasKnownRoles(conversation)) return;
    const { messages } = conversation;
    for (let turn = 0; turn < messages.length; turn++) {
      const what = orderFault(messages, turn);
      if (what) report({ what, place: { turn, key: "role" } });
    }
    if (messages.at(-1)?.role !== "user" || !hasAnswer(conversation)) return;
    report({
      what: "The conversation ends on the user's turn.",
      why: "That turn has no answer, so it costs tokens and teaches nothing.",
      fix: "Add the answer or remove the turn.",
      place: { turn: messages.length - 1, key: "role" },
    });
  },
});

function orderFault(messages: Message[], turn: number): string | undefined {
  const { role } = messages[turn];
  const before = turn > 0 ? messages[turn - 1] : undefined;
  const isFirst = !before || isSystem(before.role);
  if (isSystem(role)) return isFirst ? undefined : `A ${role} turn stands in the middle of the conversation.`;
  if (role === "user") return before?.role === "user" ? "Two user turns follow each other." : undefined;
  if (isToolResult(role))
    return isFirst || before.role === "user" ? "A tool result follows no assistant turn." : undefined;
  if (isFirst) return "The assistant speaks before the user.";
  // Some loggers write a remark and its call, or two calls, as two turns.
  const hasCalls = callsOf(messages[turn]).length > 0 || callsOf(before).length > 0;
  return before.role === "assistant" && !hasCalls ? "Two assistant turns follow each other." : undefined;
}
