// The trainers' configs that are in text editors, with their CodeLenses, findings and quick fixes.
import * as vscode from "vscode";
import { actionOf, actionTitle } from "../../contracts/actions";
import type { Problem } from "../../contracts/problem";
import { openConfigFiles, openConfigFound } from "../datasets/pick-dataset";
import { diagnosticAt, rangeOfLine } from "../diagnostics";
import { problemText } from "../failures";
import { isSamePath } from "../paths";
import type { ReportStore } from "../report/store";
import type { Services } from "../services";
import { findConfigs, YAML_FILES } from "./find";
import { lensesOf } from "./lenses";
import { OpenConfig } from "./open-config";
import { onDidSelectPython } from "./python";

const YAML = { scheme: "file", pattern: YAML_FILES };

export class OpenConfigs {
  private readonly open = new Map<vscode.TextDocument, OpenConfig>();
  private readonly diagnostics = vscode.languages.createDiagnosticCollection("tokenloom-trainer");
  private readonly changed = new vscode.EventEmitter<void>();

  constructor(
    private readonly services: Services,
    private readonly reports: ReportStore,
  ) {
    const at = (file: string): OpenConfig | undefined =>
      [...this.open.values()].find(({ document }) => isSamePath(document.uri.fsPath, file));
    services.context.subscriptions.push(
      this.diagnostics,
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.open.get(document)?.refresh()),
      vscode.workspace.onDidCloseTextDocument((document) => this.close(document)),
      // VS Code keeps a document for a while after its last tab has closed.
      vscode.window.tabGroups.onDidChangeTabs(() => {
        for (const document of this.open.keys()) if (!hasTab(document)) this.close(document);
      }),
      services.datasets.onDidChange(({ data }) => at(data)?.refresh()),
      reports.onDidChange(({ data }) => at(data)?.acceptReport()),
      onDidSelectPython(() => {
        for (const config of this.open.values()) config.refresh();
      }),
      vscode.languages.registerCodeLensProvider(YAML, {
        onDidChangeCodeLenses: this.changed.event,
        provideCodeLenses: (document) => {
          const state = this.open.get(document)?.state;
          const top = new vscode.Range(0, 0, 0, 0);
          return state && lensesOf(state, document).map((command) => new vscode.CodeLens(top, command));
        },
      }),
      vscode.languages.registerCodeActionsProvider(
        YAML,
        { provideCodeActions: (document, range) => this.fixes(document, range) },
        { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
      ),
      {
        dispose: () => {
          for (const config of this.open.values()) config.dispose();
        },
      },
    );
  }

  /** Follows the document from now on, if it is a trainer's config. */
  async adopt(document: vscode.TextDocument): Promise<void> {
    const file = document.uri.fsPath;
    if (this.open.has(document) || (await findConfigs(this.services.jobs, [file])).length === 0) return;
    if (this.open.has(document) || !hasTab(document)) return;
    this.open.set(document, new OpenConfig(this.services, this.reports, document, () => this.publish()));
    openConfigFiles.add(file);
    openConfigFound.fire();
    this.publish();
  }

  private close(document: vscode.TextDocument): void {
    this.open.get(document)?.dispose();
    if (!this.open.delete(document)) return;
    openConfigFiles.delete(document.uri.fsPath);
    this.publish();
  }

  private publish(): void {
    this.diagnostics.clear();
    for (const { document, problems } of this.open.values())
      this.diagnostics.set(
        document.uri,
        problems.map((problem) => diagnosticOf(problem, document)),
      );
    this.changed.fire();
  }

  private fixes(document: vscode.TextDocument, { start, end }: vscode.Range): vscode.CodeAction[] {
    return (this.open.get(document)?.problems ?? []).flatMap((problem) => {
      const [diagnostic, action] = [diagnosticOf(problem, document), actionOf(problem)];
      const { line } = diagnostic.range.start;
      if (!action || line < start.line || line > end.line) return [];
      const title = actionTitle(action);
      const attempt = { dataset: { data: document.uri.fsPath } };
      const command = { title, command: "tokenloom.takeAction", arguments: [action, attempt] };
      return { title, kind: vscode.CodeActionKind.QuickFix, diagnostics: [diagnostic], command };
    });
  }
}

function hasTab({ uri }: vscode.TextDocument): boolean {
  const inputs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map(({ input }) => input));
  return inputs.some((input) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString());
}

/** A finding in another file, such as dataset_info.json, stands at the top of the config and leads there. */
function diagnosticOf(problem: Problem, document: vscode.TextDocument): vscode.Diagnostic {
  const { at, message, fix } = problem;
  const isHere = at.file === "" || isSamePath(at.file, document.uri.fsPath);
  const text = isHere ? [message, fix].filter(Boolean).join("\n") : problemText(problem);
  const diagnostic = diagnosticAt(rangeOfLine(document, isHere ? (at.line ?? 1) : 1), text, problem);
  if (!isHere && at.line !== undefined) {
    const location = new vscode.Location(vscode.Uri.file(at.file), new vscode.Position(at.line - 1, 0));
    diagnostic.relatedInformation = [{ location, message }];
  }
  return diagnostic;
}
