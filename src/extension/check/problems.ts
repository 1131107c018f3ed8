import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import type { Finding } from "../../contracts/check";
import type { DatasetRef } from "../../contracts/project";
import { dataStamp } from "../data-stamp";
import type { DatasetOptions } from "../datasets/datasets";
import { keyOf, tokenizerLabel } from "../datasets/ref";
import { diagnosticAt } from "../diagnostics";
import { watchSource } from "../files";
import { isSamePath } from "../paths";
import { actionsFor, RowFix, showRowCommand } from "./actions";
import { afterEdit, LIST_SCHEME, listLine, listUri, type Mark, markFindings, resumeMarks } from "./marks";

interface Shown {
  dataset: DatasetOptions;
  marks: Mark[];
  /** The text of the list, for the findings that no file can show. */
  list: string;
  /** The state of the files that the findings are about. */
  stamp: string;
  watcher: vscode.Disposable;
}

/** The findings of each checked dataset: in the Problems panel, on their lines, and with their quick fixes. */
export class ProblemsPanel {
  private readonly diagnostics = vscode.languages.createDiagnosticCollection("tokenloom");
  private readonly shown = new Map<string, Shown>();
  private readonly listChanged = new vscode.EventEmitter<vscode.Uri>();
  private readonly outdated = new vscode.EventEmitter<DatasetRef>();
  /** Another program has changed a dataset, and its findings are gone. */
  readonly onDidOutdate = this.outdated.event;

  constructor(context: vscode.ExtensionContext) {
    context.subscriptions.push(
      this.diagnostics,
      vscode.workspace.onDidChangeTextDocument((event) => this.follow(event)),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => this.acceptSave(uri)),
      // A folder may be left out of VS Code's watching, and a network drive may tell of no change.
      vscode.window.onDidChangeActiveTextEditor(() => this.dropOutdated()),
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.dropOutdated()),
      { dispose: () => this.unwatch() },
      vscode.workspace.registerTextDocumentContentProvider(LIST_SCHEME, {
        onDidChange: this.listChanged.event,
        provideTextDocumentContent: (uri) =>
          this.shown.get(uri.query)?.list || "No problems are listed. Run Check Dataset.",
      }),
      vscode.languages.registerDocumentLinkProvider(
        { scheme: LIST_SCHEME },
        { provideDocumentLinks: ({ uri }) => this.links(uri) },
      ),
      vscode.languages.registerCodeActionsProvider(
        [{ scheme: "file" }, { scheme: LIST_SCHEME }],
        {
          provideCodeActions: (document, range) => this.actions(document, range),
          resolveCodeAction: (action) => (action instanceof RowFix ? action.resolve() : action),
        },
        { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
      ),
    );
  }

  /** `stamp` is that of the data before the job read it. */
  async show(dataset: DatasetOptions, findings: Finding[], stamp: string): Promise<void> {
    const marks = await markFindings(dataset, findings);
    if (stamp !== (await dataStamp(dataset.data))) return this.dropOutdated();
    // The job read the disk. A document that was edited since keeps the marks that followed its edits.
    const edited = new Set(
      vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty).map(({ uri }) => uri.toString()),
    );
    const isEdited = ({ uri }: Mark): boolean => edited.has(uri.toString());
    const before = this.shown.get(keyOf(dataset));
    const watcher = before?.watcher ?? watchSource(dataset.data, () => this.dropOutdated());
    const followed = before?.marks.filter(isEdited) ?? [];
    const list = marks
      .flatMap(({ uri, finding }) => (uri.scheme === LIST_SCHEME ? [`${listLine(finding)}\n`] : []))
      .join("");
    this.shown.set(keyOf(dataset), {
      dataset,
      list,
      stamp,
      watcher,
      marks: [...marks.filter((mark) => !isEdited(mark)), ...followed],
    });
    this.listChanged.fire(listUri(dataset));
    this.publish();
  }

  shows(ref: DatasetRef, uri: vscode.Uri): boolean {
    return this.shown.get(keyOf(ref))?.marks.some((mark) => mark.uri.toString() === uri.toString()) ?? false;
  }

  /** Whether the dataset's findings are in a list, because the text editor cannot show its files. */
  isListed(ref: DatasetRef): boolean {
    return !isAbsolute(ref.data) || Boolean(this.shown.get(keyOf(ref))?.list);
  }

  hide(codes: string[]): void {
    for (const shown of this.shown.values())
      shown.marks = shown.marks.filter(({ finding }) => !codes.includes(finding.code));
    this.publish();
  }

  drop(ref: DatasetRef): void {
    this.shown.get(keyOf(ref))?.watcher.dispose();
    this.shown.delete(keyOf(ref));
    this.listChanged.fire(listUri(ref));
    this.outdated.fire(ref);
    this.publish();
  }

  clear(): void {
    this.unwatch();
    this.shown.clear();
    this.publish();
  }

  private unwatch(): void {
    for (const { watcher } of this.shown.values()) watcher.dispose();
  }

  /** The marks have followed the edits that a save writes, so they still hold. */
  private async acceptSave(uri: vscode.Uri): Promise<void> {
    for (const shown of this.shown.values())
      if (this.shows(shown.dataset, uri)) shown.stamp = await dataStamp(shown.dataset.data);
  }

  private async dropOutdated(): Promise<void> {
    for (const [key, shown] of this.shown) {
      if ((await dataStamp(shown.dataset.data)) === shown.stamp || this.shown.get(key) !== shown) continue;
      this.drop(shown.dataset);
    }
  }

  private async follow({ document: { uri }, contentChanges }: vscode.TextDocumentChangeEvent): Promise<void> {
    if (uri.scheme === LIST_SCHEME || contentChanges.length === 0) return;
    const affected = [...this.shown.values()].filter(({ dataset }) => this.shows(dataset, uri));
    if (affected.length === 0) return;
    for (const shown of affected) {
      for (const change of contentChanges) shown.marks = shown.marks.map((mark) => afterEdit(mark, uri, change));
    }
    for (const { marks } of affected) await resumeMarks(marks);
    this.publish();
  }

  private publish(): void {
    const marks = [...this.shown.values()]
      .flatMap((shown) => shown.marks)
      .filter(({ isSuspended, isFurther }) => !isSuspended && !isFurther);
    this.diagnostics.clear();
    this.diagnostics.set(marks.map((mark) => [mark.uri, [diagnosticOf(mark)]]));
    void vscode.commands.executeCommand("setContext", "tokenloom.hasProblems", marks.length > 0);
  }

  private links(uri: vscode.Uri): vscode.DocumentLink[] {
    const shown = this.shown.get(uri.query);
    return (shown?.marks ?? []).flatMap(({ uri: { scheme }, range, finding: { at } }) => {
      if (!shown || scheme !== LIST_SCHEME || at.row === undefined) return [];
      const { command, arguments: args, title } = showRowCommand(shown.dataset, at.row);
      // VS Code decodes the query before it parses it, which would change a path that holds "%20".
      const query = encodeURIComponent(JSON.stringify(args));
      const target = vscode.Uri.from({ scheme: "command", path: command, query });
      return [Object.assign(new vscode.DocumentLink(range, target), { tooltip: title })];
    });
  }

  private async actions(document: vscode.TextDocument, range: vscode.Range): Promise<vscode.CodeAction[]> {
    const actions: vscode.CodeAction[] = [];
    for (const { dataset, marks } of this.diagnostics.has(document.uri) ? this.shown.values() : []) {
      const own = marks.filter(({ uri, isSuspended }) => !isSuspended && uri.toString() === document.uri.toString());
      const here = own.filter(
        (mark) => mark.range.start.line <= range.end.line && mark.range.end.line >= range.start.line,
      );
      // A selection of many lines gets the actions of each code once.
      for (const mark of new Map(here.toReversed().map((mark) => [mark.finding.code, mark])).values()) {
        for (const action of await actionsFor(mark, own, document, dataset))
          actions.push(Object.assign(action, { diagnostics: [diagnosticOf(mark)] }));
      }
    }
    return actions;
  }
}

function diagnosticOf({ finding, range, twin, uri }: Mark): vscode.Diagnostic {
  const { at, message, fix } = finding;
  const prefix =
    at.row === undefined
      ? isSamePath(at.file, uri.fsPath)
        ? ""
        : `${tokenizerLabel(at.file)}: `
      : uri.scheme === LIST_SCHEME
        ? `Row ${at.row}: `
        : "";
  const diagnostic = diagnosticAt(range, `${prefix}${message}${fix ? `\n${fix}` : ""}`, finding);
  if (twin)
    diagnostic.relatedInformation = [
      { location: new vscode.Location(twin.uri, twin.range), message: "The earlier row" },
    ];
  return diagnostic;
}
