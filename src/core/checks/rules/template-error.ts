import type { Conversation } from "../../records/record";
import { foldSystem, parseToolArguments } from "../../records/rewrite";
import { convertWith, defineRule } from "../rule";
import { PARSE_ARGUMENTS } from "./bad-tool-call";

const fillContent = (conversation: Conversation): Conversation => ({
  ...conversation,
  messages: conversation.messages.map((message) => ({ ...message, content: message.content ?? "" })),
});
/** The advice is that of the first change that makes the template take the conversation. */
const REMEDIES = [
  { apply: foldSystem, fix: "Move the system turn into the user's.", action: convertWith({ foldSystem: true }) },
  { apply: parseToolArguments, ...PARSE_ARGUMENTS },
  { apply: fillContent, fix: 'Give each turn that only calls a tool a "content" of "".' },
];
const NO_TEMPLATE = { once: true, isOfModel: true, why: "The checks that need tokens were left out." };

export default defineRule({
  code: "template-error",
  rank: 100,
  severity: "error",
  summary: "The chat template fails on the row",
  why: "The trainer stops at this row.",
  fix: "Change the row to suit the template, use another template, or drop the row.",
  failed({ example, problem: { code, message, fix, action }, model }, report) {
    const remedy =
      example.kind === "conversation"
        ? REMEDIES.find(({ apply }) => "text" in model.encoder.render(apply(example)))
        : undefined;
    report({
      what: message,
      cause: message,
      fix: remedy?.fix ?? fix,
      action: remedy?.action ?? action,
      ...(code === "no-template" && NO_TEMPLATE),
    });
  },
});
