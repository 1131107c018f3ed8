import { callsOf } from "../../core/records/calls";
import { contentText, partText } from "../../core/records/content";
import type { Conversation, Message } from "../../core/records/record";
import { KNOWN_ROLES, ROLE_ALIASES } from "../../core/records/turns";
import { numberOf } from "../../json/value";
import { quote, type Report } from "./fault";
import { isSystem, isToolResult } from "./passages";

/** Checks who speaks when. Gives whether the conversation has an answer to train on. */
export function checkTurns(
  { messages, numPromptMessages = 0 }: Conversation,
  trainsAll: boolean,
  report: Report,
): boolean {
  const strange = messages.findIndex(({ role }) => !KNOWN_ROLES.has(role));
  // The order and the answers cannot be judged until the roles are known.
  if (strange >= 0) reportRole(messages[strange].role, strange, report);
  const hasAnswer = messages.findLastIndex(({ role }) => role === "assistant") >= numPromptMessages;
  if (strange < 0 && !hasAnswer) {
    report({
      code: "no-assistant-turn",
      what: `No assistant turn ${numPromptMessages > 0 ? "follows the prompt" : "is in the conversation"}.`,
      place: { turn: messages.length - 1 },
      ...(trainsAll && { severity: "warning", why: "The model learns only to write prompts." }),
    });
  }
  for (let turn = 0; turn < messages.length; turn++) {
    const what = strange < 0 ? orderFault(messages, turn) : undefined;
    if (what) report({ code: "role-order", what, place: { turn, key: "role" } });
    if (turn >= numPromptMessages && isEmptyAnswer(messages[turn]))
      report({ code: "empty-assistant-turn", what: "The assistant turn is empty.", place: { turn, key: "content" } });
  }
  if (strange < 0 && hasAnswer && messages[messages.length - 1].role === "user") {
    report({
      code: "role-order",
      what: "The conversation ends on the user's turn.",
      why: "That turn has no answer, so it costs tokens and teaches nothing.",
      fix: "Add the answer or remove the turn.",
      place: { turn: messages.length - 1, key: "role" },
    });
  }
  return hasAnswer;
}

function reportRole(role: string, turn: number, report: Report): void {
  const meant = ROLE_ALIASES.get(role.trim().toLowerCase());
  report({
    code: "unknown-role",
    what: `The role ${quote(role)} is unknown.`,
    place: { turn, key: "role" },
    ...(meant && { fix: `Write "${meant}".`, replacement: { from: role, to: meant } }),
  });
}

function orderFault(messages: Message[], turn: number): string | undefined {
  const { role } = messages[turn];
  const before = turn > 0 ? messages[turn - 1] : undefined;
  const isFirst = !before || isSystem(before.role);
  if (isSystem(role)) return isFirst ? undefined : `A ${role} turn stands in the middle of the conversation.`;
  if (role === "user") return before?.role === "user" ? "Two user turns follow each other." : undefined;
  if (isToolResult(role))
    return isFirst || before.role === "user" ? "A tool result follows no assistant turn." : undefined;
  if (isFirst) return "The assistant speaks before the user.";
  // A remark and then a call, or two calls, are one move that some loggers write as two turns.
  const isOneMove = callsOf(messages[turn]).length > 0 || callsOf(before).length > 0;
  return before.role === "assistant" && !isOneMove ? "Two assistant turns follow each other." : undefined;
}

function isEmptyAnswer(message: Message): boolean {
  if (message.role !== "assistant" || /\S/.test(contentText(message))) return false;
  const { content, refusal, weight } = message;
  const hasOtherParts = Array.isArray(content) && content.some((part) => partText(part) === undefined);
  const hasCalls = callsOf(message).length > 0;
  return !(hasOtherParts || hasCalls || refusal || numberOf(weight) === 0);
}
