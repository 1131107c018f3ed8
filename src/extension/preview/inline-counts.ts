// The token count on each visible row, its rendering in a hover, and a line above the rows for what they cannot say.
import * as vscode from "vscode";
import { actionOf, actionTitle, choose } from "../../contracts/actions";
import { InputError } from "../../contracts/errors";
import type { LineCount } from "../../contracts/preview";
import type { Problem } from "../../contracts/problem";
import type { DatasetOptions } from "../datasets/datasets";
import { problemText } from "../failures";
import { InputWatcher } from "../files";
import { withoutIcons } from "../notify";
import type { Services } from "../services";
import { hoverOf, isQuiet, labelOf } from "./count-labels";
import { datasetOf, holdsRows, isTemplate, rowsIn, rowText, savedFileOf } from "./documents";
import { latestOnly } from "./latest";

/** Lines past the screen that are counted too, so that a short scroll finds them done. */
const MARGIN_IN_LINES = 20;
/** A JSON array may stand on one line. */
const MOST_ROWS = 300;
const HOVER_TEXT_LENGTH = 2400;
const SELECTOR = [{ language: "jsonl" }, { language: "json" }, { pattern: "**/*.{jsonl,ndjson}" }];

interface Counted {
  settings: string;
  /** By the row's text, so that an edit counts only the rows that it changed. */
  counts: Map<string, LineCount>;
  /** What stopped all counting. A runaway template must not be tried again at every scroll. */
  failure?: Problem;
  /** The widest label so far, so that the text does not move from side to side in a scroll. */
  widthInCharacters: number;
}

const placeIn = (document: vscode.TextDocument): string | undefined =>
  vscode.workspace.getConfiguration("tokenloom", document).get("inlineCounts");

export class InlineCounts implements vscode.Disposable {
  private readonly decoration = vscode.window.createTextEditorDecorationType({});
  private counted = new WeakMap<vscode.TextDocument, Counted>();
  private readonly lensesChanged = new vscode.EventEmitter<void>();
  private readonly inputs: InputWatcher;
  private readonly subscriptions: vscode.Disposable[];

  constructor(private readonly services: Services) {
    const refresh = latestOnly(() => services.guard(() => this.decorateAll()));
    const forget = (): void => {
      this.counted = new WeakMap();
      refresh();
    };
    this.inputs = new InputWatcher(forget);
    this.subscriptions = [
      this.decoration,
      this.inputs,
      vscode.window.onDidChangeVisibleTextEditors(refresh),
      vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => holdsRows(textEditor.document) && refresh()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => holdsRows(document) && refresh()),
      // A save may change the file's shape, or mend a template that could not be loaded.
      vscode.workspace.onDidSaveTextDocument(
        (saved) => (isTemplate(saved) || /\.(jsonl?|ya?ml)$/.test(saved.uri.path)) && forget(),
      ),
      vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("tokenloom") && forget()),
      vscode.languages.onDidChangeDiagnostics(refresh),
      services.datasets.onDidChange(refresh),
      vscode.languages.registerHoverProvider(SELECTOR, {
        provideHover: (document, position) => services.guard(() => this.hover(document, position)),
      }),
      vscode.languages.registerCodeLensProvider(SELECTOR, {
        onDidChangeCodeLenses: this.lensesChanged.event,
        provideCodeLenses: (document) => services.guard(() => this.lenses(document)),
      }),
    ];
    refresh();
  }

  dispose(): void {
    for (const subscription of this.subscriptions) subscription.dispose();
  }

  private async decorateAll(): Promise<void> {
    const active = vscode.window.activeTextEditor?.document;
    void vscode.commands.executeCommand("setContext", "tokenloom.holdsRows", active !== undefined && holdsRows(active));
    for (const editor of vscode.window.visibleTextEditors) if (holdsRows(editor.document)) await this.decorate(editor);
  }

  private async decorate(editor: vscode.TextEditor): Promise<void> {
    const { document, visibleRanges } = editor;
    const place = placeIn(document);
    if (place === "off") return editor.setDecorations(this.decoration, []);
    const { version } = document;
    const rows = rowsIn(document);
    const first = rows.indexAt(
      new vscode.Position(Math.max((visibleRanges[0]?.start.line ?? 0) - MARGIN_IN_LINES, 0), 0),
    );
    const lastLine = Math.min((visibleRanges.at(-1)?.end.line ?? 0) + MARGIN_IN_LINES, document.lineCount - 1);
    const last = Math.min(rows.indexAt(document.lineAt(lastLine).range.end), first + MOST_ROWS);
    const shown = Array.from({ length: last - first + 1 }, (_, offset) => ({
      range: rows.rangeOf(first + offset),
      text: rowText(document, first + offset),
    })).filter(({ text }) => text.trim() !== "");
    const options = await this.services.datasets.options(datasetOf(document));
    const known = this.memoryOf(document, options);
    const isFirst = known.counts.size === 0;
    const texts = [...new Set(shown.map(({ text }) => text))];
    const wanted = texts.filter((text) => !known.counts.has(text));
    for (const [index, count] of (await this.count(document, known, options, wanted)).entries())
      known.counts.set(wanted[index], count);
    known.counts = new Map(texts.map((text) => [text, known.counts.get(text) as LineCount]));
    if (isFirst) this.lensesChanged.fire();
    if (document.version !== version) return;
    const findings = vscode.languages.getDiagnostics(document.uri).filter(({ source }) => source === "Tokenloom");
    const labels = shown.map(({ text, range }) => {
      const found = findings.find((finding) => range.contains(finding.range.start))?.code;
      return known.failure ? undefined : labelOf(known.counts.get(text) as LineCount, options, found?.toString());
    });
    known.widthInCharacters = Math.max(known.widthInCharacters, ...labels.map((label) => label?.text.length ?? 0));
    const decorations = shown.flatMap(({ range }, index): vscode.DecorationOptions[] => {
      const label = labels[index];
      if (!label && (place !== "start" || rows.isArray || known.widthInCharacters === 0)) return [];
      const color = new vscode.ThemeColor(label?.isFault ? "editorWarning.foreground" : "editorCodeLens.foreground");
      const contentText = label?.text ?? "\u00a0";
      // A row of several lines starts with a bare bracket, and a label before that would break the indent.
      const { end } = document.lineAt(range.start.line).range;
      if (place !== "start" || (!range.isSingleLine && end.character - range.start.character < 40))
        return [
          { range: new vscode.Range(end, end), renderOptions: { after: { contentText, color, margin: "0 0 0 2ch" } } },
        ];
      const padded = contentText.padStart(known.widthInCharacters, "\u00a0");
      const before = { contentText: padded, color, width: `${known.widthInCharacters + 2}ch` };
      return [{ range: range.with(undefined, range.start), renderOptions: { before } }];
    });
    editor.setDecorations(this.decoration, decorations);
  }

  private async lenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    if (!holdsRows(document) || placeIn(document) === "off") return [];
    const dataset = datasetOf(document);
    const { tokenizer, trainerConfig } = await this.services.datasets.settings(dataset);
    const { counts = new Map(), failure } = this.counted.get(document) ?? {};
    const lens = (text: string, action = choose("tokenizer") as NonNullable<Problem["action"]>): vscode.CodeLens[] => {
      const title = `${withoutIcons(text)} ${actionTitle(action)}`;
      const command = { title, command: "tokenloom.takeAction", arguments: [action, { dataset }] };
      return [new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command)];
    };
    if (failure) return lens(`Tokens are not counted. ${failure.message}`, actionOf(failure));
    if ([...counts.values()].every(isQuiet)) return [];
    const isUnchosen = tokenizer === undefined && trainerConfig === undefined;
    return isUnchosen ? lens("Counted with the built-in tokenizer, not your model's.") : [];
  }

  private async hover(document: vscode.TextDocument, position: vscode.Position): Promise<vscode.Hover | undefined> {
    if (!holdsRows(document) || !vscode.workspace.getConfiguration("tokenloom", document).get("hover"))
      return undefined;
    const index = rowsIn(document).indexAt(position);
    const text = rowText(document, index);
    if (text.trim() === "") return undefined;
    const options = await this.services.datasets.options(datasetOf(document));
    const [count] = await this.count(document, this.memoryOf(document, options), options, [text], HOVER_TEXT_LENGTH);
    return isQuiet(count) ? undefined : new vscode.Hover(hoverOf(count, options, index));
  }

  private memoryOf(document: vscode.TextDocument, options: DatasetOptions): Counted {
    // A choice of the built-in tokenizer changes no option, but takes away the line above the rows.
    this.lensesChanged.fire();
    const settings = JSON.stringify(options);
    const known = this.counted.get(document);
    if (known?.settings === settings) return known;
    const fresh = { settings, counts: new Map(), widthInCharacters: 0 };
    this.counted.set(document, fresh);
    return fresh;
  }

  private async count(
    document: vscode.TextDocument,
    known: Counted,
    options: DatasetOptions,
    lines: string[],
    maxTextLength?: number,
  ): Promise<LineCount[]> {
    if (lines.length > 0 && !known.failure) {
      // The contract loads zod, which activation must not wait for.
      const { countLinesJob } = await import("../../contracts/preview");
      const input = { ...options, lines, maxTextLength, rowsOf: savedFileOf(document) };
      try {
        return (
          await this.services.jobs.warm(countLinesJob, input, { processName: "counts", onInputs: this.inputs.add })
        ).counts;
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        this.services.log.warn(problemText(error.problem));
        known.failure = error.problem;
      }
    }
    return lines.map(() => ({ problem: known.failure as Problem }));
  }
}
