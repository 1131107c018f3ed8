import { formatCount } from "../../../contracts/wording";
import type { Audit } from "../../encode/encoder";
import { contentText } from "../../records/content";
import type { Conversation } from "../../records/record";
import type { Place } from "../passages";
import { defineRule, quote } from "../rule";

const FIXES: Record<string, string> = {
  "the system turn": "Move it into the user's turn with tokenloom convert --fold-system, or use another template.",
  reasoning: "Make each answer the last turn of a row of its own, or use a template that keeps reasoning.",
  "the tools": "Use a template that supports tools, or describe them in the system turn.",
};

export default defineRule({
  code: "content-dropped",
  rank: 180,
  severity: "warning",
  summary: "The template leaves out part of the row",
  why: "The model never sees that text.",
  fix: "Use a template that prints it, or move it into a turn that this one prints.",
  encoded({ example, audit, model: { tokenizer } }, report) {
    if (example.kind !== "conversation") return;
    const { dropped } = audit();
    if (dropped.length === 0) return;
    const numTokens = dropped.reduce((sum, { text }) => sum + tokenizer.count(text), 0);
    const names = [...new Set(dropped.map((loss) => nameOf(loss, example)))];
    report({
      what: `The template leaves out ${formatCount(numTokens, "token")}: ${names.join(", ")} (${quote(dropped[0].text)}).`,
      fix: FIXES[names[0]],
      place: placeOf(dropped[0].path),
    });
  },
});

export function placeOf(path: string): Place {
  const match = /^messages\[(\d+)\]\.(.+)/.exec(path);
  return match ? { turn: Number(match[1]), key: match[2] } : { field: path === "tools" ? "tools" : "documents" };
}

function nameOf({ path, text }: Audit["dropped"][number], { messages }: Conversation): string {
  const place = placeOf(path);
  if ("field" in place) return `the ${place.field}`;
  if (place.key === "tool_calls" || place.key === "function_call") return "a tool call";
  const message = messages[place.turn];
  const content = contentText(message);
  if (!place.key?.startsWith("content") || content.includes("</think>")) return "reasoning";
  return `${text === content.trim() ? "" : "part of "}${message.role === "system" ? "the" : "a"} ${message.role} turn`.replace(
    "a assistant",
    "an assistant",
  );
}
