import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { previewJob } from "../../contracts/preview";
import type { Problem } from "../../contracts/problem";
import type { DatasetRef } from "../../contracts/project";
import { rowsJob, selectRowsJob } from "../../contracts/rows";
import type {
  RowMode,
  RowQuery,
  RowsEvent,
  RowsReply,
  RowsRequest,
  RowsRequests,
  Selection,
} from "../../contracts/rows-view";
import type { DatasetOptions } from "../datasets/datasets";
import { showsDataset } from "../datasets/pick-dataset";
import { keyOf, labelOf, modelLabel } from "../datasets/ref";
import { InputWatcher, watchSource } from "../files";
import { openPosition } from "../open-position";
import type { Services } from "../services";
import { attachView, type View } from "../webview";

export interface BrowseRequest {
  settings: Partial<DatasetOptions>;
  query: RowQuery;
  row?: number;
  mode?: RowMode;
}

/** One request indexes for this long, since the view may be on another machine. */
const INDEXING_IN_MS = 200;
/** A hidden browser gives its process back after this time. */
const IDLE_IN_MS = 120e3;
/** A template that runs away must not keep the rows from showing. */
const COUNT_DEADLINE_IN_MS = 30e3;

/** Answers a row browser's view from a process of its own. What is shown, and what to ask next, is the view's to know. */
export class RowBrowser {
  private readonly view: View<RowsEvent>;
  private readonly processName = `rows ${randomUUID()}`;
  private warnings: Problem[] = [];
  private selecting?: AbortController;
  private numReloads = 0;
  /** Watches the model's files. */
  private readonly inputs = new InputWatcher(() => {
    this.numReloads++;
    return this.services.guard(() => this.open());
  });
  /** Whether a new process would find all that this one knows on the disk. */
  private canRest = false;

  constructor(
    private readonly services: Services,
    private readonly panel: vscode.WebviewPanel,
    readonly ref: DatasetRef,
    private request?: BrowseRequest,
  ) {
    const { datasets, jobs } = services;
    const textOf = async (row: number): Promise<string | undefined> =>
      (await this.rows({ row, wholeText: true })).detail?.raw.text;
    this.view = attachView<RowsRequests, RowsEvent>(services, panel, "rows", {
      ready: () => this.open(this.request),
      rows: (request) => this.rows(request),
      select: (request) => this.select(request),
      cancelSelect: () => this.selecting?.abort(),
      preview: async (place) => {
        const [{ detail }, options] = [await this.rows({ row: place, wholeText: true }), await this.options()];
        this.view.signal.throwIfAborted();
        return detail === undefined
          ? undefined
          : jobs.warm(
              previewJob,
              { ...options, row: detail.raw.text, rowFile: detail.at.file },
              { processName: this.processName },
            );
      },
      copy: async (row) => {
        await vscode.env.clipboard.writeText((await textOf(row)) ?? "");
        vscode.window.setStatusBarMessage(`Copied row ${row}`, 3000);
      },
      openLine: async (at) => openPosition(at, await this.options()),
      reload: () => {
        jobs.endProcess(this.processName);
        this.numReloads++;
        return this.open();
      },
      takeAction: (action) => {
        const retry = (other?: DatasetRef): unknown =>
          other && vscode.commands.executeCommand("tokenloom.browseRows", other);
        return vscode.commands.executeCommand("tokenloom.takeAction", action, { dataset: ref, retry });
      },
      chooseTokenizer: () => datasets.chooseTokenizer(ref),
      mapColumns: () => datasets.chooseMapping(ref),
      statistics: () => vscode.commands.executeCommand("tokenloom.computeStatistics", ref),
    });
    showsDataset(panel, () => ref);
    const idle = setTimeout(() => !panel.visible && this.canRest && jobs.endProcess(this.processName), IDLE_IN_MS);
    this.view.own(
      this.inputs,
      datasets.onDidChange((changed) => {
        if (keyOf(changed) !== keyOf(ref)) return;
        this.request = undefined;
        void services.guard(() => this.open());
      }),
      panel.onDidChangeViewState(() => idle.refresh()),
      watchSource(ref.data, () => this.view.post({ type: "file-changed" })),
      { dispose: () => clearTimeout(idle) },
      { dispose: () => jobs.endProcess(this.processName) },
    );
    // The process starts and reads the first rows while the view is still loading. The view then asks again.
    this.rows({}).catch(() => {});
  }

  async reveal(request?: BrowseRequest): Promise<void> {
    this.panel.reveal();
    this.request = request ?? this.request;
    if (request) await this.open(request);
  }

  private async options(): Promise<DatasetOptions> {
    return { ...(await this.services.datasets.options(this.ref)), ...this.request?.settings };
  }

  private async open({ query, row, mode }: Partial<BrowseRequest> = {}): Promise<void> {
    const options = await this.options();
    const version = JSON.stringify([options, this.numReloads]);
    const model = { label: modelLabel(options), isBuiltIn: !options.tokenizer && !options.trainerConfig };
    this.warnings = await this.services.datasets.warnings(this.ref);
    this.view.post({ type: "open", dataset: this.ref, title: labelOf(this.ref), model, version, query, row, mode });
  }

  private async rows({ isQuick, ...request }: RowsRequest & { wholeText?: boolean }): Promise<RowsReply> {
    const options = { ...(await this.options()), ...request };
    const deadlineInMs = isQuick ? COUNT_DEADLINE_IN_MS : undefined;
    for (const endInMs = Date.now() + INDEXING_IN_MS; ; ) {
      this.view.signal.throwIfAborted();
      const reply = await this.services.jobs.warm(rowsJob, options, {
        processName: this.processName,
        deadlineInMs,
        onInputs: this.inputs.add,
      });
      reply.status.warnings = [...this.warnings, ...reply.status.warnings];
      const { isLocal, isSettled, failure, numRows } = reply.status;
      this.canRest = isLocal && isSettled && !failure;
      if (isSettled || numRows >= (request.indexTo ?? 0) || Date.now() >= endInMs) return reply;
    }
  }

  private async select(request: { key: string; query: RowQuery }): Promise<Selection> {
    this.selecting?.abort();
    this.selecting = new AbortController();
    const signal = AbortSignal.any([this.selecting.signal, this.view.signal]);
    return this.services.jobs.run(
      selectRowsJob,
      { ...(await this.options()), ...request },
      {
        title: `Finding rows of ${labelOf(this.ref)}`,
        quiet: true,
        signal,
        onProgress: ({ phase, done, total }) =>
          signal.aborted || this.view.post({ type: "selecting", text: phase, share: total ? done / total : undefined }),
      },
    );
  }
}
