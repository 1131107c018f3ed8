// The line of figures and actions above a trainer's config.
import type * as vscode from "vscode";
import type { ConfigDescription } from "../../contracts/trainer-configs";
import { describeTrainer, TRAINER_LABELS, trainerLabel } from "../../contracts/trainer-names";
import type { KeptFigures } from "../../contracts/trainers";
import { formatCount, formatNumber } from "../../contracts/wording";

export interface ConfigState {
  described?: ConfigDescription;
  /** Of the last report. */
  kept?: KeptFigures;
  isStale?: boolean;
  isCounting?: boolean;
}

/** `1,090 rows · 152,301 trained tokens · 12 cut, 3 dropped`. */
export function describeKept({ num_rows, total_trained_tokens, num_rows_cut, num_dropped }: KeptFigures): string {
  const lost = [
    num_rows_cut > 0 && `${formatNumber(num_rows_cut)} cut`,
    num_dropped > 0 && `${formatNumber(num_dropped)} dropped`,
  ].filter(Boolean);
  const trained = formatCount(total_trained_tokens, "trained token");
  return [formatCount(num_rows, "row"), trained, lost.join(", ") || "none cut"].join(" · ");
}

function figures({ kept, isStale, isCounting }: ConfigState, isDirty: boolean): Omit<vscode.Command, "arguments"> {
  const [count, show] = ["tokenloom.computeStatistics", "tokenloom.showReport"];
  if (isCounting) return { title: "Counting…", command: count };
  if (isDirty) return { title: "Save and Count Tokens", command: count };
  if (!kept || isStale) return { title: `Count Tokens${kept ? " Again" : ""}`, command: count };
  return {
    title: describeKept(kept),
    tooltip: "What the trainer keeps. Open the report.",
    command: show,
  };
}

export function lensesOf(state: ConfigState, { uri, isDirty }: vscode.TextDocument): vscode.Command[] {
  const { info, trainer } = state.described ?? {};
  const name = info ? trainerLabel(info) + (info.exact ? "" : ", not exact") : trainer && TRAINER_LABELS[trainer];
  const settings = { tooltip: info && describeTrainer(info), command: "tokenloom.editDatasetSettings" };
  return [
    figures(state, isDirty),
    { title: "Preview", tooltip: "A row as the trainer makes it", command: "tokenloom.previewTemplate" },
    { title: "Check", tooltip: "Find the faults of the rows and of the set-up", command: "tokenloom.checkDataset" },
    { title: "Plan", tooltip: "The steps of the run", command: "tokenloom.planRun" },
    ...(name ? [{ title: name, ...settings }] : []),
  ].map((command) => ({ ...command, arguments: [uri] }));
}
