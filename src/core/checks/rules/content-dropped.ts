import { formatCount } from "../../../contracts/wording";
import type { Loss } from "../../encode/audit";
import { contentText } from "../../records/content";
import type { Conversation } from "../../records/record";
import type { Place } from "../passages";
import { convertWith, defineRule, type Fault, quote } from "../rule";

const PARSE = "Parse the strings with tokenloom convert --parse-tool-arguments, or use another template.";
const NO_TOOLS = "Use a template that supports tools, or write calls and results into the turns' text.";
const REMEDIES: Record<string, Pick<Fault, "fix" | "action">> = {
  "the system turn": {
    fix: "Move it into the user's turn with tokenloom convert --fold-system, or use another template.",
    action: convertWith({ foldSystem: true }),
  },
  reasoning: { fix: "Make each answer the last turn of a row of its own, or use a template that keeps reasoning." },
  "the tools": { fix: "Use a template that supports tools, or describe them in the system turn." },
  "part of a tool's definition": { fix: "Say it in the tool's own description, or use a template that prints it." },
  "a tool call": { fix: NO_TOOLS },
  "a tool turn": { fix: NO_TOOLS },
  "a call's arguments": { fix: PARSE, action: convertWith({ parseToolArguments: true }) },
};
const FOR_PARTS = {
  fix: "Give the part the type that the template reads, or use the template of a model that takes it.",
};

export default defineRule({
  code: "content-dropped",
  rank: 180,
  severity: "warning",
  summary: "The template leaves out part of the row",
  why: "The model never sees that text.",
  fix: "Use a template that prints it, or move it into a turn that this one prints.",
  encoded({ example, encoded: { lost }, model: { tokenizer } }, report) {
    if (!lost || example.kind !== "conversation") return;
    const texts = lost.filter(({ kind }) => kind !== "part").map(({ text }) => text);
    const numTokens = texts.reduce((sum, text) => sum + tokenizer.count(text), 0);
    const names = [...new Set(lost.map((loss) => nameOf(loss, example)))];
    const cause = `The template leaves out ${names.join(", ")}.`;
    report({
      what:
        texts.length === 0
          ? cause
          : `The template leaves out ${formatCount(numTokens, "token")}: ${names.join(", ")} (${quote(texts[0])}).`,
      cause,
      ...(lost[0].kind === "part" ? { ...FOR_PARTS, why: "The model never sees it." } : REMEDIES[names[0]]),
      place: placeOf(lost[0]),
      places: lost.map(placeOf),
    });
  },
});

function placeOf({ place, kind }: Loss): Place {
  return place ?? { field: kind === "tool" ? "tools" : "documents" };
}

function nameOf({ kind, place, text, isWhole }: Loss, { messages }: Conversation): string {
  if (!place) return kind === "document" ? "the documents" : isWhole ? "the tools" : "part of a tool's definition";
  if (kind === "part") return `a part of type ${quote(text)}`;
  if (kind === "call" || kind === "arguments") return kind === "call" ? "a tool call" : "a call's arguments";
  const message = messages[place.turn];
  if (kind === "reasoning" || (!isWhole && contentText(message).includes("</think>"))) return "reasoning";
  const article = message.role === "system" ? "the" : message.role === "assistant" ? "an" : "a";
  return `${isWhole && place.key === "content" ? "" : "part of "}${article} ${message.role} turn`;
}
