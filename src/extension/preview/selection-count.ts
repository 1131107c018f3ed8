import * as vscode from "vscode";
import { countLinesJob } from "../../contracts/preview";
import { formatCount } from "../../contracts/wording";
import { tokenizerLabel } from "../datasets/ref";
import { offerNext, withoutIcons } from "../notify";
import type { Services } from "../services";
import { datasetOf, holdsRows } from "./documents";
import { latestOnly } from "./latest";

const TOKENIZER_KEY = "selectionTokenizer";

/** The selection's token count in the status bar. Once asked for, it follows the selection until that is cleared. */
export class SelectionCount implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem(
    "tokenloom.selection",
    vscode.StatusBarAlignment.Right,
    101,
  );
  private readonly subscriptions: vscode.Disposable[];
  private editor?: vscode.TextEditor;

  constructor(private readonly services: Services) {
    this.item.name = "Token Count";
    this.item.command = {
      title: "Choose Tokenizer",
      command: "tokenloom.countSelection",
      arguments: [{ chooseTokenizer: true }],
    };
    const recount = latestOnly(() => services.guard(() => this.count()));
    this.subscriptions = [
      this.item,
      vscode.window.onDidChangeActiveTextEditor((editor) => editor !== this.editor && this.hide()),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor, selections }) => {
        if (textEditor !== this.editor) return;
        if (selections.every(({ isEmpty }) => isEmpty)) this.hide();
        else recount();
      }),
    ];
  }

  async show(asksForTokenizer: boolean): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor) return offerNext("Open a text file and select what to count.");
    const { datasets, memory } = this.services;
    if (asksForTokenizer && holdsRows(editor.document)) {
      await datasets.chooseTokenizer(datasetOf(editor.document));
    } else if (asksForTokenizer) {
      const chosen = await datasets.pickTokenizer(
        "Tokenizer for Selected Text",
        await this.tokenizerOf(editor.document),
      );
      await memory.set(TOKENIZER_KEY, chosen ?? null);
    }
    this.editor = editor;
    this.item.text = "$(loading~spin) Counting tokens";
    this.item.show();
    await this.count();
  }

  dispose(): void {
    for (const subscription of this.subscriptions) subscription.dispose();
  }

  private hide(): void {
    this.editor = undefined;
    this.item.hide();
  }

  private async tokenizerOf(document: vscode.TextDocument): Promise<string | undefined> {
    const chosen = this.services.memory.get<string | null>(TOKENIZER_KEY);
    if (chosen !== undefined && !holdsRows(document)) return chosen ?? undefined;
    return (await this.services.datasets.options(datasetOf(document))).tokenizer;
  }

  private async count(): Promise<void> {
    if (!this.editor) return;
    const { document, selections } = this.editor;
    const selected = selections.filter(({ isEmpty }) => !isEmpty).map((selection) => document.getText(selection));
    const lines = selected.length > 0 ? selected : [document.getText()];
    const tokenizer = await this.tokenizerOf(document);
    const { counts } = await this.services.jobs
      .warm(countLinesJob, { tokenizer, lines, plain: true }, { processName: "counts" })
      .catch((error) => {
        this.hide();
        throw error;
      });
    const total = counts.reduce((sum, count) => sum + ("sides" in count ? count.sides[0].length : 0), 0);
    this.item.text = `${formatCount(total, "token")} ${selected.length > 0 ? "selected" : "in the file"}`;
    this.item.tooltip = `${withoutIcons(tokenizerLabel(tokenizer))}, with no special tokens added. Click to choose another tokenizer.`;
  }
}
