import { formatCount } from "../../../contracts/wording";
import { type Loss, namesOfLosses } from "../../encode/audit";
import { examplesOf } from "../../records/record";
import type { Place } from "../passages";
import { convertWith, defineRule, type Fault, quote } from "../rule";

const PARSE = "Store the arguments as objects, or use another template.";
const NO_TOOLS = "Use a template that supports tools, or write calls and results into the turns' text.";
const REMEDIES: Record<string, Pick<Fault, "fix" | "action">> = {
  "the system turn": {
    fix: "Move it into the user's turn, or use another template.",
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
    if (!lost) return;
    const texts = lost.filter(({ kind }) => kind !== "part").map(({ text }) => text);
    const numTokens = texts.reduce((sum, text) => sum + tokenizer.count(text), 0);
    const names = namesOfLosses(example, lost);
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
  record({ record, leftOut }, report) {
    if (!leftOut) return;
    const isChat = examplesOf(record)[0].kind === "conversation";
    const what = `The column ${quote(leftOut[0])} is left out, because ${isChat ? "the row has a system turn of its own" : "plain strings get no template"}.`;
    const fix = isChat
      ? "Join the two system prompts, or remove one."
      : "Write the row as messages, or put that text in the prompt.";
    const places = leftOut.map((path) => ({ path }));
    report({ what, cause: what, fix, place: places[0], places });
  },
});

function placeOf({ place, kind }: Loss): Place {
  return place ?? { field: kind === "tool" ? "tools" : "documents" };
}
