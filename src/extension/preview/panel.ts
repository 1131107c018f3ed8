// The view beside the editor. It follows the cursor and unsaved edits, of the row, the template and the trainer's config.

import { basename } from "node:path";
import * as vscode from "vscode";
import { InputError } from "../../contracts/errors";
import { type Preview, previewJob } from "../../contracts/preview";
import type { PreviewColumn, PreviewEvent, PreviewRequests } from "../../contracts/preview-view";
import type { Position } from "../../contracts/problem";
import type { DatasetRef } from "../../contracts/project";
import { hasTrainer } from "../../contracts/trainer-names";
import type { DatasetOptions } from "../datasets/datasets";
import { openConfigFiles, showsDataset } from "../datasets/pick-dataset";
import { pickTemplate } from "../datasets/pick-template";
import { tokenizerLabel } from "../datasets/ref";
import { diagnosticAt, rangeOfLine } from "../diagnostics";
import { orCancel } from "../failures";
import { InputWatcher, openDocument, unsavedDocument } from "../files";
import { isSamePath } from "../paths";
import type { Services } from "../services";
import { showPick } from "../show-pick";
import { describeConfig, pickFromConfig } from "../trainers/describe";
import { chooseTrainer, pickTrainer } from "../trainers/pick-trainer";
import { onDidSelectPython } from "../trainers/python";
import { attachView, createPanel, type View } from "../webview";
import { type ConfigRow, readConfigRow, type ShownRow } from "./config-row";
import { holdsRows, isTemplate, savedFileOf } from "./documents";
import { latestOnly } from "./latest";
import { Neighbours } from "./neighbours";
import { SAMPLE_ROWS } from "./sample-rows";
import {
  describeRow,
  pickRow,
  type RowChoice,
  rowAtCursor,
  type Subject,
  savedSubject,
  settingsOwner,
  tokenizerBeside,
} from "./subject";

const PROCESS = "preview";
/** A preview that takes longer dims the old one, which would otherwise pass for the new row's. */
const BUSY_AFTER_IN_MS = 250;
/** Work ahead waits until the view has drawn, and until typing or a held key pauses. */
const REST_IN_MS = 80;

/** For what the template's own budget cannot stop. A tokenizer's first load has none, since it may be a download. */
const DEADLINE_IN_MS = 9000;

const COMPARISONS = [
  { label: "$(symbol-key) Another Tokenizer…", description: "with its own template", what: "tokenizer" },
  { label: "$(file-code) Another Template…", description: "with this tokenizer", what: "template" },
  { label: "$(settings) Another Trainer…", description: "with this model, or another config", what: "trainer" },
] as const;

/** A key that is there, even as `undefined`, replaces the dataset's setting. */
type Override = Omit<DatasetOptions, keyof DatasetRef>;

const NO_TRAINER: Override = {
  trainer: undefined,
  trainerConfig: undefined,
  trainerSet: undefined,
  trainerFiles: undefined,
};
/** Each of these would beat a config. */
const NO_MODEL: Override = { tokenizer: undefined, template: undefined, templateName: undefined, maxLength: undefined };

function showLine(at: Position | undefined): Thenable<unknown> {
  const { file, line = 1 } = orCancel(at);
  const selection = new vscode.Range(line - 1, 0, line - 1, 0);
  return vscode.window.showTextDocument(vscode.Uri.file(file), { selection, viewColumn: vscode.ViewColumn.One });
}

export class PreviewPanel {
  private readonly panel: vscode.WebviewPanel;
  private readonly view: View<PreviewEvent>;
  private readonly diagnostics = vscode.languages.createDiagnosticCollection("tokenloom-template");
  private readonly neighbours: Neighbours;
  private readonly redraw = latestOnly(() => this.services.guard(() => this.update()));
  private readonly refresh = (): void => {
    this.neighbours.clear();
    this.redraw();
  };
  private readonly inputs = new InputWatcher(this.refresh);
  private restTimer?: NodeJS.Timeout;
  private row: RowChoice = SAMPLE_ROWS[0];
  private template?: vscode.TextDocument;
  /** What the first column changes of the dataset's settings, and what the second changes of the first. */
  private own: Override = {};
  private other?: Override;
  private generationPrompt = false;
  private columns: PreviewColumn[] = [];
  private readonly loaded = new Set<string | undefined>();
  /** The templates and configs of the columns. */
  private files: (string | undefined)[] = [];
  /** Where the preview goes back to when that config is edited again. */
  private configRow?: ConfigRow;

  constructor(
    private readonly services: Services,
    subject: Subject,
    restored?: vscode.WebviewPanel,
  ) {
    this.panel =
      restored ??
      createPanel(services, "tokenloom.preview", "Chat Template Preview", {
        viewColumn: vscode.ViewColumn.Beside,
        preserveFocus: true,
      });
    this.view = attachView<PreviewRequests, PreviewEvent>(services, this.panel, "preview", {
      ready: this.refresh,
      generationPrompt: (on) => {
        this.generationPrompt = on;
        this.refresh();
      },
      tokenizer: (column) => (column === 0 ? this.change("tokenizer") : this.compare("tokenizer")),
      template: (column) => (column === 0 ? this.change("template") : this.compare("template")),
      trainer: (column) => (column === 0 ? chooseTrainer(services, [this.dataset]) : this.compare("trainer")),
      dataset: async () => {
        const { name } = await pickFromConfig(services.jobs, await services.datasets.options(this.dataset));
        if ("config" in this.row) this.show({ row: { ...this.row, dataset: name, number: 1 } });
      },
      step: (count) =>
        "config" in this.row && this.show({ row: { ...this.row, number: Math.max(this.row.number + count, 1) } }),
      configLine: (column) => showLine(this.columns[column]?.preview.problem?.at),
      compare: async () => this.compare(orCancel(await showPick(COMPARISONS, { title: "Compare With" })).what),
      stopComparing: () => this.compare(undefined),
      row: async () => {
        this.row = await pickRow(services);
        this.refresh();
      },
      settings: () => vscode.commands.executeCommand("tokenloom.editDatasetSettings", this.dataset),
      takeAction: (action) => vscode.commands.executeCommand("tokenloom.takeAction", action, { dataset: this.dataset }),
      templateLine: (column) => showLine(this.columns[column]?.preview.templateAt),
    });
    this.neighbours = new Neighbours(this.view);
    showsDataset(this.panel, () => ("json" in this.row ? undefined : this.dataset));
    this.view.own(
      this.diagnostics,
      this.inputs,
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => this.follow(textEditor)),
      vscode.window.onDidChangeActiveTextEditor((editor) => editor && this.follow(editor)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.isShown(document) && this.refresh()),
      vscode.workspace.onDidSaveTextDocument(this.refresh),
      vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("tokenloom") && this.refresh()),
      services.datasets.onDidChange(this.refresh),
      onDidSelectPython(this.refresh),
      { dispose: () => services.jobs.endProcess(PROCESS) },
    );
    this.show(subject, restored === undefined);
  }

  get isOpen(): boolean {
    return !this.view.signal.aborted;
  }

  show({ row = this.row, template }: Subject, reveals = true): void {
    this.row = template && "config" in row ? SAMPLE_ROWS[0] : row;
    if ("config" in row) this.configRow = row;
    this.template = template;
    const tokenizer = template && tokenizerBeside(template);
    this.own = template ? { template: template.uri.fsPath, ...(tokenizer ? { tokenizer } : {}) } : {};
    if (reveals && !this.panel.visible) this.panel.reveal(undefined, true);
    this.refresh();
  }

  private get dataset(): DatasetRef {
    return settingsOwner(this.row, this.template);
  }

  private isShown(document: vscode.TextDocument): boolean {
    return (
      ("document" in this.row && this.row.document === document) ||
      this.files.some((file) => isSamePath(file, document.uri.fsPath))
    );
  }

  private follow(editor: vscode.TextEditor): void {
    const { document } = editor;
    if (this.template && this.template !== document && isTemplate(document)) this.show({ template: document }, false);
    const isOtherConfig = this.configRow?.config !== document && openConfigFiles.has(document.uri.fsPath);
    if (isOtherConfig && "config" in this.row) this.show({ row: { config: document, number: 1 } }, false);
    else if (this.configRow?.config === document && this.row !== this.configRow)
      this.show({ row: this.configRow }, false);
    if (!holdsRows(document)) return;
    const before = "document" in this.row && this.row.document === document ? this.row.index : undefined;
    const row = rowAtCursor(editor);
    if (before === row.index) return;
    this.row = row;
    if (before === undefined) this.refresh();
    else this.redraw();
  }

  private async update(): Promise<void> {
    if (!this.isOpen) return;
    clearTimeout(this.restTimer);
    const { row, generationPrompt, template } = this;
    const first = { ...(await this.services.datasets.options(this.dataset)), ...this.own };
    const models = this.other ? [first, await this.otherModel(first, this.other)] : [first];
    this.files = models.flatMap((model) => [model.template, model.trainerConfig]);
    const index = "document" in row ? row.index : undefined;
    const kept = index === undefined ? undefined : this.neighbours.arriveAt(index);
    const startInMs = Date.now();
    const busy = setTimeout(() => this.view.post({ type: "busy" }), BUSY_AFTER_IN_MS);
    let shown: ShownRow;
    try {
      const request = { processName: PROCESS, onInputs: this.inputs.add };
      shown = "config" in row ? await readConfigRow(this.services, row, request) : describeRow(row);
      this.columns = kept?.columns ?? (await this.columnsOf(models, shown));
    } finally {
      clearTimeout(busy);
    }
    if (!this.isOpen) return;
    if ("config" in row && shown.place) row.number = shown.place.number;
    const { trainOn = "assistant", maxLength } = first;
    const state = {
      subject: savedSubject(row, template),
      title: shown.title,
      place: shown.place,
      isEditingTemplate: template !== undefined,
      generationPrompt,
      trainOn,
      maxLength,
      columns: this.columns,
    };
    this.view.post(
      kept ? { type: "state", state: { ...state, columns: [] }, keptIndex: index } : { type: "state", state },
    );
    this.markTemplateErrors();
    // Work ahead holds up the next row, so none follows a slow preview, such as a runaway template's.
    if (!("document" in row) || Date.now() - startInMs > BUSY_AFTER_IN_MS) return;
    const fill = (): unknown =>
      this.services.guard(() => this.neighbours.fill(row, (json) => this.columnsOf(models, { ...shown, json })));
    this.restTimer = setTimeout(kept?.isOld ? this.refresh : fill, REST_IN_MS);
  }

  private async columnsOf(models: DatasetOptions[], shown: ShownRow): Promise<PreviewColumn[]> {
    if (shown.json.trim() === "" && !shown.problem) return [];
    return Promise.all(
      models.map(async (model) => {
        const { problem } = shown;
        const preview = problem ? { sequences: [], notes: [], problem } : await this.previewOf(model, shown);
        const at = preview.problem?.at;
        return {
          tokenizer:
            model.tokenizer || !model.trainerConfig
              ? tokenizerLabel(model.tokenizer)
              : tokenizerLabel(preview.tokenizer ?? model.trainerConfig),
          template: model.template && basename(model.template),
          hasTrainer: hasTrainer(model),
          configLine: isSamePath(at?.file, model.trainerConfig) ? at?.line : undefined,
          preview,
        };
      }),
    );
  }

  /** A trainer that is compared with a config has that config's model and length. */
  private async otherModel(first: DatasetOptions, other: Override): Promise<DatasetOptions> {
    const model = { ...first, ...other };
    if (!first.trainerConfig || model.trainerConfig) return model;
    const options = { ...first, data: first.trainerConfig };
    const { model: tokenizer, maxLength } = await describeConfig(this.services.jobs, options, { processName: PROCESS });
    return { ...model, tokenizer: model.tokenizer ?? tokenizer, maxLength };
  }

  private async previewOf(model: DatasetOptions, { json: row, source }: ShownRow): Promise<Preview> {
    const isEdited = this.template !== undefined && isSamePath(model.template, this.template.uri.fsPath);
    const templateSource =
      isEdited && this.template?.isUntitled ? this.template.getText() : unsavedDocument(model.template)?.getText();
    const rowsOf = "document" in this.row ? savedFileOf(this.row.document) : undefined;
    const trainerConfigSource = unsavedDocument(model.trainerConfig)?.getText();
    const options = {
      ...model,
      ...source,
      row,
      rowsOf,
      templateSource,
      trainerConfigSource,
      generationPrompt: this.generationPrompt,
    };
    const deadlineInMs = this.loaded.has(model.tokenizer) && !model.trainerConfig ? DEADLINE_IN_MS : undefined;
    const preview = await this.services.jobs
      .warm(previewJob, options, { processName: PROCESS, deadlineInMs, onInputs: this.inputs.add })
      .catch((error): Preview => {
        if (error instanceof InputError) return { sequences: [], notes: [], problem: error.problem };
        throw error;
      });
    if (preview.tokenizer !== undefined) this.loaded.add(model.tokenizer);
    return preview;
  }

  private markTemplateErrors(): void {
    this.diagnostics.clear();
    for (const {
      preview: { problem, templateAt },
    } of this.columns) {
      const document = openDocument(templateAt?.file);
      if (!problem || !templateAt || !document) continue;
      this.diagnostics.set(document.uri, [
        diagnosticAt(rangeOfLine(document, templateAt.line), problem.message, problem),
      ]);
    }
  }

  /** The first column is the dataset's, so a choice there is kept as its setting. */
  private async change(what: "tokenizer" | "template"): Promise<void> {
    const { datasets } = this.services;
    if (what === "tokenizer") {
      await datasets.chooseTokenizer(this.dataset);
      delete this.own.tokenizer;
    } else if (this.template) this.own.template = await pickTemplate("Chat Template");
    else
      await datasets.change([this.dataset], { template: await pickTemplate("Chat Template"), templateName: undefined });
    this.refresh();
  }

  private async compare(what: (typeof COMPARISONS)[number]["what"] | undefined): Promise<void> {
    if (what === "tokenizer") {
      const tokenizer = await this.services.datasets.pickTokenizer("Tokenizer to Compare With");
      this.other = { template: undefined, templateName: undefined, ...this.other, tokenizer };
    } else if (what === "trainer") {
      const choice = await pickTrainer(this.services, "Trainer to Compare With");
      this.other = { ...NO_TRAINER, ...(choice.trainerConfig && NO_MODEL), ...choice };
    } else {
      this.other = what && {
        ...this.other,
        templateName: undefined,
        template: await pickTemplate("Template to Compare With"),
      };
    }
    this.refresh();
  }
}
