// The buttons of a problem's message. There is always one. Nothing here knows VS Code.
import { isAbsolute } from "node:path";
import { actionOf, actionTitle, type SetOption } from "../contracts/actions";
import type { Problem } from "../contracts/problem";
import type { DatasetRef } from "../contracts/project";

/** What was being done when a problem came up. Each layer that an error passes adds what it knows. */
export interface Attempt {
  dataset?: DatasetRef;
  job?: { name: string; options: Record<string, unknown> };
  /** The list of options that started the job. `options` are those that it decides. `open` shows it again, after a change of one option. */
  list?: { options: string[]; open(first?: SetOption): Promise<unknown> };
  /** Does it all again, on another dataset if one is given. */
  retry?(dataset?: DatasetRef): unknown;
}

export interface CommandStep {
  title: string;
  command: string;
  args?: unknown[];
}

export function waysOn(problem: Problem, attempt: Attempt): CommandStep[] {
  const { at, severity } = problem;
  const action = actionOf(problem);
  const steps: CommandStep[] = [];
  if (action) steps.push({ title: actionTitle(action), command: "tokenloom.takeAction", args: [action, attempt] });
  const isLine = at.line !== undefined && isAbsolute(at.file);
  if (isLine || (at.row !== undefined && attempt.dataset))
    steps.push({
      title: isLine ? "Go to Line" : "Show Row",
      command: "tokenloom.openPosition",
      args: [at, attempt.dataset],
    });
  if (attempt.list) steps.push({ title: "Change Options…", command: "tokenloom.tryAgain", args: [attempt] });
  else if (attempt.retry && !action && severity === "error")
    steps.push({ title: "Try Again", command: "tokenloom.tryAgain", args: [attempt] });
  if (!action && !isLine && attempt.dataset && !attempt.list)
    steps.push({ title: "Settings…", command: "tokenloom.editDatasetSettings", args: [attempt.dataset] });
  return steps.length > 0 ? steps : [{ title: "Show Log", command: "tokenloom.showLog" }];
}
