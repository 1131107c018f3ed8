// The token count on each visible row, and its rendering in a hover.
import * as vscode from "vscode";
import { InputError } from "../../contracts/errors";
import type { LineCount } from "../../contracts/preview";
import type { Problem } from "../../contracts/problem";
import { formatCount, formatNumber } from "../../contracts/wording";
import type { DatasetOptions } from "../datasets/datasets";
import { tokenizerLabel } from "../datasets/ref";
import { problemText } from "../failures";
import type { Services } from "../services";
import { datasetOf, holdsRows, TEMPLATE_FILE } from "./documents";
import { latestOnly } from "./latest";

/** Lines past the screen that are counted too, so that a short scroll finds them done. */
const MARGIN_IN_LINES = 20;
const HOVER_TEXT_LENGTH = 2400;
/** These say that the file is no training data, or what the editor's own JSON support says already. */
const QUIET_CODES = new Set(["unknown-shape", "invalid-json"]);

interface Counted {
  settings: string;
  /** By the line's text, so that an edit counts only the lines that it changed. */
  counts: Map<string, LineCount>;
  /** What stopped all counting. A runaway template must not be tried again at every scroll. */
  failure?: Problem;
}

function describeLength(count: Exclude<LineCount, { problem: Problem }>): string {
  return count.chosenAndRejected
    ? `${count.chosenAndRejected.map((length) => formatNumber(length)).join(" / ")} tokens`
    : formatCount(count.length, "token");
}

function labelOf(count: LineCount, maxLength = Infinity): { text: string; isFault: boolean } | undefined {
  if ("problem" in count)
    return QUIET_CODES.has(count.problem.code) ? undefined : { text: `⚠ ${count.problem.code}`, isFault: true };
  const excess = count.length - maxLength;
  return excess > 0
    ? { text: `⚠ ${describeLength(count)}, ${formatNumber(excess)} over`, isFault: true }
    : { text: describeLength(count), isFault: false };
}

function hoverText(count: LineCount, { tokenizer, maxLength = Infinity }: DatasetOptions): vscode.MarkdownString {
  const markdown = new vscode.MarkdownString();
  markdown.isTrusted = { enabledCommands: ["tokenloom.previewTemplate"] };
  const link = "[Preview](command:tokenloom.previewTemplate)";
  if ("problem" in count) return markdown.appendText(problemText(count.problem)).appendMarkdown(` ${link}`);
  const facts = [
    count.numTrained !== undefined && !count.chosenAndRejected && `${formatNumber(count.numTrained)} trained`,
    count.length > maxLength && `over the maximum of ${formatNumber(maxLength)}`,
    tokenizerLabel(tokenizer),
  ];
  return markdown
    .appendMarkdown(`**${describeLength(count)}**`)
    .appendText(` · ${facts.filter(Boolean).join(" · ")} · `)
    .appendMarkdown(link);
}

/** The row's text is a string of its own, which can run no command, in a fence that nothing in it can close. */
function fenced(text: string): vscode.MarkdownString {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return new vscode.MarkdownString(`${fence}plaintext\n${text}\n${fence}`);
}

export class InlineCounts implements vscode.Disposable {
  private readonly decoration = vscode.window.createTextEditorDecorationType({});
  private counted = new WeakMap<vscode.TextDocument, Counted>();
  private readonly subscriptions: vscode.Disposable[];

  constructor(private readonly services: Services) {
    const refresh = latestOnly(() => services.guard(() => this.decorateAll()));
    const forget = (): void => {
      this.counted = new WeakMap();
      refresh();
    };
    const selector = [{ language: "jsonl" }, { pattern: "**/*.{jsonl,ndjson}" }];
    this.subscriptions = [
      this.decoration,
      vscode.window.onDidChangeVisibleTextEditors(refresh),
      vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => holdsRows(textEditor.document) && refresh()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => holdsRows(document) && refresh()),
      vscode.workspace.onDidSaveTextDocument(
        ({ uri }) => (TEMPLATE_FILE.test(uri.path) || uri.path.endsWith(".json")) && forget(),
      ),
      vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("tokenloom") && forget()),
      services.datasets.onDidChange(refresh),
      vscode.languages.registerHoverProvider(selector, {
        provideHover: (document, { line }) => services.guard(() => this.hover(document, line)),
      }),
    ];
    refresh();
  }

  dispose(): void {
    for (const subscription of this.subscriptions) subscription.dispose();
  }

  private async decorateAll(): Promise<void> {
    for (const editor of vscode.window.visibleTextEditors) if (holdsRows(editor.document)) await this.decorate(editor);
  }

  private async decorate(editor: vscode.TextEditor): Promise<void> {
    const { document, visibleRanges } = editor;
    const place = vscode.workspace.getConfiguration("tokenloom", document).get<string>("inlineCounts");
    if (place === "off") return editor.setDecorations(this.decoration, []);
    const { version } = document;
    const lines: vscode.TextLine[] = [];
    const last = Math.min((visibleRanges.at(-1)?.end.line ?? 0) + MARGIN_IN_LINES, document.lineCount - 1);
    for (let line = Math.max((visibleRanges[0]?.start.line ?? 0) - MARGIN_IN_LINES, 0); line <= last; line++)
      if (!document.lineAt(line).isEmptyOrWhitespace) lines.push(document.lineAt(line));
    const options = await this.services.datasets.options(datasetOf(document));
    const known = this.memoryOf(document, options);
    const texts = [...new Set(lines.map(({ text }) => text))];
    const wanted = texts.filter((text) => !known.counts.has(text));
    for (const [index, count] of (await this.count(known, options, wanted)).entries())
      known.counts.set(wanted[index], count);
    known.counts = new Map(texts.map((text) => [text, known.counts.get(text) as LineCount]));
    if (document.version !== version) return;
    const labels = lines.map(({ text }) => labelOf(known.counts.get(text) as LineCount, options.maxLength));
    const width = Math.max(0, ...labels.map((label) => label?.text.length ?? 0));
    const decorations = lines.flatMap(({ range }, index): vscode.DecorationOptions[] => {
      const label = labels[index];
      if (!label) return [];
      const color = new vscode.ThemeColor(label.isFault ? "editorWarning.foreground" : "editorCodeLens.foreground");
      const text = { contentText: label.text, color };
      if (place === "start")
        return [
          {
            range: range.with(undefined, range.start),
            renderOptions: { before: { ...text, width: `${width + 2}ch` } },
          },
        ];
      return [{ range: range.with(range.end), renderOptions: { after: { ...text, margin: "0 0 0 2ch" } } }];
    });
    editor.setDecorations(this.decoration, decorations);
  }

  private async hover(document: vscode.TextDocument, line: number): Promise<vscode.Hover | undefined> {
    const { text, isEmptyOrWhitespace } = document.lineAt(line);
    if (isEmptyOrWhitespace || !vscode.workspace.getConfiguration("tokenloom", document).get("hover")) return undefined;
    const options = await this.services.datasets.options(datasetOf(document));
    const [count] = await this.count(this.memoryOf(document, options), options, [text], HOVER_TEXT_LENGTH);
    if (!labelOf(count)) return undefined;
    return new vscode.Hover([hoverText(count, options), ...("problem" in count ? [] : [fenced(count.text ?? "")])]);
  }

  private memoryOf(document: vscode.TextDocument, options: DatasetOptions): Counted {
    const settings = JSON.stringify(options);
    const known = this.counted.get(document);
    if (known?.settings === settings) return known;
    const fresh = { settings, counts: new Map() };
    this.counted.set(document, fresh);
    return fresh;
  }

  private async count(
    known: Counted,
    options: DatasetOptions,
    lines: string[],
    maxTextLength?: number,
  ): Promise<LineCount[]> {
    if (lines.length > 0 && !known.failure) {
      // The contract loads zod, which activation must not wait for.
      const { countLinesJob } = await import("../../contracts/preview");
      try {
        return (await this.services.jobs.warm(countLinesJob, { ...options, lines, maxTextLength }, { lane: "counts" }))
          .counts;
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        this.services.log.warn(problemText(error.problem));
        known.failure = error.problem;
      }
    }
    return lines.map(() => ({ problem: known.failure as Problem }));
  }
}
