// A problem's way on, as the editor's button. No zod here: views load this file.
import { optionLabel, valueLabel } from "./option-labels";
import type { Action, Problem } from "./problem";

export type SetOption = Extract<Action, { kind: "set-option" }>;

export const choose = (option: string): SetOption => ({ kind: "set-option", option });

/** For a problem that brings no action of its own. */
const USUAL_ACTIONS: Record<string, Action> = {
  "bad-map": choose("map"),
  "bad-token": { kind: "set-secret", secret: "hub-token" },
  "bad-tokenizer": choose("tokenizer"),
  "files-left-out": choose("split"),
  gated: { kind: "set-secret", secret: "hub-token" },
  "invalid-template": choose("template"),
  "invalid-variable": choose("variables"),
  "no-template": choose("template"),
  "template-error": choose("template"),
  "template-runaway": choose("template"),
  "template-syntax": choose("template"),
  "template-unsupported": choose("template"),
  "tokenizer-not-found": choose("tokenizer"),
  "too-long": choose("maxLength"),
  "unknown-config": choose("config"),
  "unknown-split": choose("split"),
  "unknown-template-name": choose("templateName"),
};

export const actionOf = ({ action, code }: Problem): Action | undefined => action ?? USUAL_ACTIONS[code];

/** The jobs that have a command of their own. Any other is run from the list of its options. */
export const JOB_COMMANDS: Record<string, { command: string; title: string }> = {
  bundle: { command: "tokenloom.buildBundle", title: "Build Bundle…" },
  check: { command: "tokenloom.checkDataset", title: "Check Dataset" },
  "check-model": { command: "tokenloom.checkModel", title: "Check Exported Model" },
  clean: { command: "tokenloom.cleanDataset", title: "Clean Dataset…" },
  convert: { command: "tokenloom.convertDataset", title: "Convert Dataset…" },
  pairs: { command: "tokenloom.buildPairs", title: "Build Preference Pairs…" },
  plan: { command: "tokenloom.planRun", title: "Plan a Run…" },
  stats: { command: "tokenloom.computeStatistics", title: "Compute Token Statistics" },
  tokenize: { command: "tokenloom.exportTrainingData", title: "Export Training Data…" },
  "train-tokenizer": { command: "tokenloom.trainTokenizer", title: "Train Tokenizer…" },
};

const titleCase = (label: string): string =>
  label.replace(/(?<= )(?!(?:a|an|and|at|for|in|into|of|the|to)\b)[a-z]/g, (letter) => letter.toUpperCase());

export function actionTitle(action: Action): string {
  switch (action.kind) {
    case "replace":
      return "Replace…";
    case "set-secret":
      return action.secret === "hub-token" ? "Set Hub Token…" : "Set API Key…";
    case "run-job":
      return JOB_COMMANDS[action.job]?.title ?? `Run ${titleCase(optionLabel(action.job))}…`;
    case "set-option": {
      const { option, value } = action;
      const label = titleCase(optionLabel(option));
      if (option === "map") return value ? "Map Columns as Suggested" : "Map Columns…";
      if (option === "writeModelfile") return "Write Modelfile…";
      if (value === undefined) return `Choose ${label}…`;
      if (typeof value === "boolean") return `Turn ${value ? "On" : "Off"}: ${label}`;
      return typeof value === "object" ? `Set ${label} as Suggested` : `${label}: ${valueLabel(option, String(value))}`;
    }
  }
}
