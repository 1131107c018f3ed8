import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import type { Finding } from "../../contracts/check";
import type { DatasetRef } from "../../contracts/project";
import type { DatasetOptions } from "../datasets/datasets";
import { keyOf, tokenizerLabel } from "../datasets/ref";
import { actionsFor, showRowCommand } from "./actions";
import { afterEdit, LIST_SCHEME, listLine, listUri, type Mark, markFindings } from "./marks";

const SEVERITIES = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  info: vscode.DiagnosticSeverity.Information,
};

interface Shown {
  dataset: DatasetOptions;
  marks: Mark[];
  /** The text of the list, for the findings that no file can show. */
  list: string;
}

/** The findings of each checked dataset: in the Problems panel, on their lines, and with their quick fixes. */
export class ProblemsPanel {
  private readonly diagnostics = vscode.languages.createDiagnosticCollection("tokenloom");
  private readonly shown = new Map<string, Shown>();
  private readonly listChanged = new vscode.EventEmitter<vscode.Uri>();

  constructor(context: vscode.ExtensionContext) {
    context.subscriptions.push(
      this.diagnostics,
      vscode.workspace.onDidChangeTextDocument((event) => this.follow(event)),
      vscode.workspace.onDidDeleteFiles(({ files }) => this.forget(files)),
      vscode.workspace.onDidRenameFiles(({ files }) => this.forget(files.map(({ oldUri }) => oldUri))),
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
        { provideCodeActions: (document, range) => this.actions(document, range) },
        { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
      ),
    );
  }

  async show(dataset: DatasetOptions, findings: Finding[]): Promise<void> {
    const marks = await markFindings(dataset, findings);
    // The job read the disk. A document that was edited since keeps the marks that followed its edits.
    const edited = new Set(
      vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty).map(({ uri }) => uri.toString()),
    );
    const isEdited = ({ uri }: Mark): boolean => edited.has(uri.toString());
    const followed = this.shown.get(keyOf(dataset))?.marks.filter(isEdited) ?? [];
    const list = marks
      .flatMap(({ uri, finding }) => (uri.scheme === LIST_SCHEME ? [`${listLine(finding)}\n`] : []))
      .join("");
    this.shown.set(keyOf(dataset), { dataset, list, marks: [...marks.filter((mark) => !isEdited(mark)), ...followed] });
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
    this.keep((mark) => !codes.includes(mark.finding.code));
  }

  clear(): void {
    this.shown.clear();
    this.publish();
  }

  private forget(gone: readonly vscode.Uri[]): void {
    this.keep(({ uri }) => !gone.some(({ path }) => `${uri.path}/`.startsWith(`${path}/`)));
  }

  private keep(isKept: (mark: Mark) => boolean): void {
    for (const shown of this.shown.values()) shown.marks = shown.marks.filter(isKept);
    this.publish();
  }

  private follow({ document: { uri }, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (uri.scheme === LIST_SCHEME || contentChanges.length === 0 || !this.diagnostics.has(uri)) return;
    for (const shown of this.shown.values()) {
      for (const change of contentChanges)
        shown.marks = shown.marks.flatMap((mark) => afterEdit(mark, uri, change) ?? []);
    }
    this.publish();
  }

  private publish(): void {
    const marks = [...this.shown.values()].flatMap((shown) => shown.marks);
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

  private actions(document: vscode.TextDocument, range: vscode.Range): vscode.CodeAction[] {
    if (!this.diagnostics.has(document.uri)) return [];
    return [...this.shown.values()].flatMap(({ dataset, marks }) => {
      const own = marks.filter(({ uri }) => uri.toString() === document.uri.toString());
      const here = own.filter(
        (mark) => mark.range.start.line <= range.end.line && mark.range.end.line >= range.start.line,
      );
      // A selection of many lines gets the actions of each code once.
      const distinct = new Map(here.toReversed().map((mark) => [mark.finding.code, mark]));
      return [...distinct.values()].flatMap((mark) =>
        actionsFor(mark, own, document, dataset).map((action) =>
          Object.assign(action, { diagnostics: [diagnosticOf(mark)] }),
        ),
      );
    });
  }
}

function diagnosticOf({ finding, range, twin, uri }: Mark): vscode.Diagnostic {
  const { at, message, fix, severity, code } = finding;
  const prefix =
    at.row === undefined ? `${tokenizerLabel(at.file)}: ` : uri.scheme === LIST_SCHEME ? `Row ${at.row}: ` : "";
  const diagnostic = new vscode.Diagnostic(range, `${prefix}${message}${fix ? `\n${fix}` : ""}`, SEVERITIES[severity]);
  diagnostic.source = "Tokenloom";
  diagnostic.code = code;
  if (twin) diagnostic.relatedInformation = [new vscode.DiagnosticRelatedInformation(twin, "The earlier row")];
  return diagnostic;
}
