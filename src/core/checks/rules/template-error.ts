import { foldSystem } from "../../records/rewrite";
import { convertWith, defineRule } from "../rule";

const FOLD_SYSTEM = { fix: "Move the system turn into the user's.", action: convertWith({ foldSystem: true }) };
const NO_TEMPLATE = { once: true, isOfModel: true, why: "The checks that need tokens were left out." };

export default defineRule({
  code: "template-error",
  rank: 100,
  severity: "error",
  summary: "The chat template fails on the row",
  why: "The trainer stops at this row.",
  fix: "Change the row to suit the template, use another template, or drop the row.",
  failed({ example, problem: { code, message, fix, action }, model }, report) {
    if (code.startsWith("trainer-")) return;
    const helpsToFold =
      !action && example.kind === "conversation" && "text" in model.encoder.render(foldSystem(example));
    report({
      what: message,
      cause: message,
      ...(helpsToFold ? FOLD_SYSTEM : { fix, action }),
      ...(code === "no-template" && NO_TEMPLATE),
    });
  },
});
