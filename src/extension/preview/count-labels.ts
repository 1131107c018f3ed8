// What stands beside a row, and in its hover.
import * as vscode from "vscode";
import { actionOf, actionTitle } from "../../contracts/actions";
import type { LineCount } from "../../contracts/preview";
import type { Problem } from "../../contracts/problem";
import { describeLength, describeSides, UNDESIRABLE } from "../../contracts/side-lengths";
import { formatNumber } from "../../contracts/wording";
import type { DatasetOptions } from "../datasets/datasets";
import { modelLabel, refOf } from "../datasets/ref";
import { problemText } from "../failures";

export interface Label {
  text: string;
  isFault: boolean;
}

/** Rows of no known shape may be no training data at all. */
export const isQuiet = (count: LineCount): boolean => "problem" in count && count.problem.code === "unknown-shape";

const excessOf = ({ sides }: Exclude<LineCount, { problem: unknown }>, maxLength = Infinity): number =>
  Math.max(...sides.map(({ length }) => length)) - maxLength;

/** `found` is the code of what a check found in the row. */
export function labelOf(count: LineCount, { maxLength }: DatasetOptions, found?: string): Label | undefined {
  if ("problem" in count) return isQuiet(count) ? undefined : { text: `⚠ ${count.problem.code}`, isFault: true };
  const excess = excessOf(count, maxLength);
  const fault = count.fault?.code ?? (excess > 0 ? `${formatNumber(excess)} over` : found);
  const length = `${count.isUndesirable ? "bad · " : ""}${describeLength(count.sides)}`;
  return { text: fault ? `⚠ ${fault} · ${length}` : length, isFault: fault !== undefined };
}

function linkTo(title: string, command: string, ...args: unknown[]): string {
  // VS Code decodes the query twice, and Markdown ends a link at a bracket.
  const query = encodeURIComponent(encodeURIComponent(JSON.stringify(args))).replace(/[()]/g, (sign) =>
    sign === "(" ? "%28" : "%29",
  );
  return `[${title.replace(/[^\p{L}\p{N} …:']/gu, " ")}](command:${command}?${query})`;
}

export function hoverOf(count: LineCount, options: DatasetOptions, rowIndex: number): vscode.MarkdownString[] {
  const markdown = new vscode.MarkdownString();
  markdown.isTrusted = { enabledCommands: ["tokenloom.previewTemplate", "tokenloom.takeAction"] };
  const dataset = refOf(options);
  const preview = linkTo("Preview", "tokenloom.previewTemplate", { ...dataset, rowIndex });
  const explain = (problem: Problem): vscode.MarkdownString => {
    const action = actionOf(problem);
    const remedy = action ? `${linkTo(actionTitle(action), "tokenloom.takeAction", action, { dataset })} · ` : "";
    return markdown
      .appendText(problemText({ ...problem, at: { file: "", path: problem.at.path } }))
      .appendMarkdown(`\n\n${remedy}`);
  };
  if ("problem" in count) return [explain(count.problem).appendMarkdown(preview)];
  if (count.fault) explain(count.fault);
  const { maxLength } = options;
  const facts = [
    maxLength && excessOf(count, maxLength) > 0 && `over the maximum of ${formatNumber(maxLength)}`,
    modelLabel(options),
  ];
  markdown
    .appendMarkdown(`**${describeSides(count.sides).join(" · ")}**`)
    .appendText(` · ${facts.filter(Boolean).join(" · ")} · `)
    .appendMarkdown(preview);
  if (count.isUndesirable) markdown.appendMarkdown("\n\n").appendText(UNDESIRABLE);
  return [markdown, fenced(count.text ?? "")];
}

/** The row's text is a string of its own, which can run no command, in a fence that nothing in it can close. */
function fenced(text: string): vscode.MarkdownString {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return new vscode.MarkdownString(`${fence}plaintext\n${text}\n${fence}`);
}
