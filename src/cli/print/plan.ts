import { planFacts, planHeadline } from "../../contracts/plan-wording";
import type { Printers } from "./printer";
import { rowProblemLines, sections, table } from "./table";

export const planPrinters: Printers = {
  plan: {
    text: (plan) =>
      sections(
        planHeadline(plan),
        table([], planFacts(plan)),
        plan.estimated_because.length > 0 && `This is an estimate. ${plan.estimated_because.join(" ")}`,
        rowProblemLines(plan.problems, plan.problem_counts),
      ),
  },
};
