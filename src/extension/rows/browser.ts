import { randomUUID } from "node:crypto";
import { basename, dirname, isAbsolute } from "node:path";
import * as vscode from "vscode";
import { CancelledError, InputError, messageOf } from "../../contracts/errors";
import type { JobInput, JobResult, Progress } from "../../contracts/job";
import { previewJob } from "../../contracts/preview";
import type { DatasetRef } from "../../contracts/project";
import { rowsJob, selectRowsJob } from "../../contracts/rows";
import {
  ALL_ROWS,
  type FromRowsView,
  needsLengths,
  type RowQuery,
  type RowsStatus,
  type Selection,
  type ToRowsView,
} from "../../contracts/rows-view";
import type { DatasetOptions } from "../datasets/datasets";
import { showsDataset } from "../datasets/pick-dataset";
import { keyOf, labelOf } from "../datasets/ref";
import { problemText } from "../failures";
import { openPosition } from "../open-position";
import type { Services } from "../services";
import { attachView, type View } from "../webview";

export interface BrowseRequest {
  settings: Partial<DatasetOptions>;
  query: RowQuery;
  row?: number;
}

/** A file up to this size is read again as soon as it changes. For a larger one the user decides. */
const RELOADS_ITSELF_IN_BYTES = 50e6;
const STATUS_INTERVAL_IN_MS = 200;
const RELOAD_DELAY_IN_MS = 300;
/** A hidden browser gives its process back after this time. */
const IDLE_IN_MS = 120e3;
/** A template that runs away must not keep the rows from showing. */
const COUNT_DEADLINE_IN_MS = 30e3;

type Ask = Omit<JobInput<typeof rowsJob>, "data">;

/** One open browser: it answers the view from a process of its own, and keeps that process indexing. */
export class RowBrowser {
  private readonly view: View<ToRowsView>;
  private readonly lane = `rows ${randomUUID()}`;
  /** Aborts when the data or its settings change, which ends all that was asked before. */
  private epoch = new AbortController();
  private options!: Promise<DatasetOptions>;
  private status?: RowsStatus;
  private statusPostedInMs = 0;
  private tokens: "waiting" | "loading" | "counted" | "failed" = "waiting";
  private list = 0;
  private query = ALL_ROWS;
  private selection?: Selection;
  private selecting?: AbortController;
  private isIndexing = false;
  private wantedRow = 0;
  private previewedRow = 0;
  private isReady = false;
  private readonly timers: { rest?: NodeJS.Timeout; reload?: NodeJS.Timeout } = {};

  constructor(
    private readonly services: Services,
    private readonly panel: vscode.WebviewPanel,
    readonly ref: DatasetRef,
    private request?: BrowseRequest,
  ) {
    this.view = attachView<ToRowsView, FromRowsView>(services, panel, "rows", (message) => this.receive(message));
    showsDataset(panel, () => ref);
    const listeners = [
      services.datasets.onDidChange((changed) => {
        if (keyOf(changed) !== keyOf(ref)) return;
        this.request = undefined;
        void this.restart();
      }),
      panel.onDidChangeViewState(() => this.later("rest", IDLE_IN_MS, () => this.rest())),
      ...(isAbsolute(ref.data) ? this.watch() : []),
    ];
    panel.onDidDispose(() => {
      for (const listener of listeners) listener.dispose();
      Object.values(this.timers).forEach(clearTimeout);
      this.epoch.abort();
      services.jobs.closeLane(this.lane);
    });
    // The process starts and reads the first rows while the view is still loading. It is asked again when that is ready.
    this.options = this.readOptions();
    this.ask({}).catch(() => {});
  }

  async reveal(request?: BrowseRequest): Promise<void> {
    this.panel.reveal();
    if (!request) return;
    const before = JSON.stringify(await this.options);
    this.request = request;
    if (!this.isReady) return;
    if (before === JSON.stringify(await this.readOptions())) return this.show(request.query, request.row);
    return this.restart(request);
  }

  private async receive(message: FromRowsView): Promise<unknown> {
    const { datasets } = this.services;
    switch (message.type) {
      case "ready":
        this.isReady = true;
        return this.restart(this.request);
      case "page":
        return this.sendPage(message.list, message.start);
      case "detail":
        return this.sendDetail(message.row);
      case "reach":
        this.wantedRow = message.row;
        return this.keepIndexing();
      case "query":
        return this.select(message.query);
      case "cancel":
        this.wantedRow = 0;
        return this.selecting?.abort();
      case "reload":
        return this.reload();
      case "preview":
        return this.reporting(() => this.sendPreview(message.row));
      case "copy": {
        const { detail } = await this.ask({ row: message.row, wholeText: true });
        await vscode.env.clipboard.writeText(detail?.raw.text ?? "");
        return vscode.window.setStatusBarMessage(`Copied row ${message.row}`, 3000);
      }
      case "open-line": {
        const { detail } = await this.ask({ row: message.row });
        return detail && openPosition(detail.at, await this.options);
      }
      case "choose-tokenizer":
        return datasets.chooseTokenizer(this.ref);
      case "map-columns":
        return datasets.chooseMapping(this.ref);
      case "statistics":
        return vscode.commands.executeCommand("tokenloom.computeStatistics", this.ref);
    }
  }

  private async readOptions(): Promise<DatasetOptions> {
    return { ...(await this.services.datasets.options(this.ref)), ...this.request?.settings };
  }

  private reload(): Promise<void> {
    this.services.jobs.closeLane(this.lane);
    return this.restart();
  }

  private async restart({ query, row }: Omit<BrowseRequest, "settings"> = { query: this.query }): Promise<void> {
    this.epoch.abort();
    this.epoch = new AbortController();
    this.options = this.readOptions();
    [this.status, this.tokens, this.query, this.selection, this.wantedRow] = [
      undefined,
      "waiting",
      ALL_ROWS,
      undefined,
      0,
    ];
    this.view.post({ type: "reset", dataset: this.ref, title: labelOf(this.ref) });
    const status = (await this.reporting(() => this.ask({})))?.status;
    if (status) await this.show(status.shape ? query : { ...ALL_ROWS, search: query.search }, row);
  }

  private show(query: RowQuery, row?: number): Promise<void> {
    this.view.post({ type: "show", query, row });
    return this.select(query);
  }

  private async ask(request: Ask): Promise<JobResult<typeof rowsJob>> {
    const { signal } = this.epoch;
    const deadlineInMs =
      request.countTokens && this.tokens === "counted" && this.status?.isLocal && this.status.isSettled
        ? COUNT_DEADLINE_IN_MS
        : undefined;
    const options = { ...(await this.options), ...request };
    if (signal.aborted) throw new CancelledError();
    // The signal is not passed on: it would also end a download that the next call goes on with.
    const answer = await this.services.jobs.warm(rowsJob, options, { lane: this.lane, deadlineInMs });
    if (signal.aborted) throw new CancelledError();
    this.announce(answer.status);
    return answer;
  }

  private announce(status: RowsStatus): void {
    const before = this.status;
    this.status = { ...status, tokenizer: status.tokenizer ?? before?.tokenizer };
    // A new process has found a file that is not the one whose rows are shown.
    if (before && before.key !== status.key) return void this.restart();
    if (status.isStale && (status.sizeInBytes ?? 0) <= RELOADS_ITSELF_IN_BYTES) return void this.reload();
    const grewOnly =
      before &&
      JSON.stringify({ ...this.status, numRows: 0, indexedInBytes: 0 }) ===
        JSON.stringify({ ...before, numRows: 0, indexedInBytes: 0 });
    const reachedWanted = status.numRows >= this.wantedRow && (before?.numRows ?? 0) < this.wantedRow;
    if (grewOnly && !reachedWanted && Date.now() - this.statusPostedInMs < STATUS_INTERVAL_IN_MS) return;
    this.statusPostedInMs = Date.now();
    this.view.post({ type: "status", status: this.status });
  }

  /** Rows show even when their tokens cannot be counted. */
  private async askCounting(request: Ask): Promise<JobResult<typeof rowsJob>> {
    try {
      return await this.ask({ ...request, countTokens: this.tokens === "loading" || this.tokens === "counted" });
    } catch (error) {
      if (!(error instanceof InputError) || this.tokens === "waiting") throw error;
      const answer = await this.ask(request);
      this.tokens = "failed";
      this.view.post({ type: "uncounted", message: problemText(error.problem) });
      return answer;
    }
  }

  private async sendPage(list: number, start: number): Promise<void> {
    if (list !== this.list) return;
    const page = { start, selection: this.selection?.name, search: this.query.search };
    const answer = await this.reporting(() => this.askCounting({ page }));
    if (answer) this.view.post({ type: "page", list, start, rows: answer.page ?? [] });
  }

  private async sendDetail(row: number): Promise<void> {
    const answer = await this.reporting(() => this.askCounting({ row }));
    if (!answer) return;
    if (answer.detail) this.view.post({ type: "detail", detail: answer.detail });
    if (this.tokens !== "waiting") return;
    // The first rows are on screen, so now there is time for the tokenizer, and then for the index.
    this.tokens = "loading";
    if ((await this.reporting(() => this.askCounting({})))?.status.tokenizer) this.tokens = "counted";
    await this.keepIndexing();
  }

  private async sendPreview(row: number): Promise<void> {
    this.previewedRow = row;
    const { signal } = this.epoch;
    const { detail } = await this.ask({ row, wholeText: true });
    if (!detail || this.previewedRow !== row) return;
    const options = { ...(await this.options), row: detail.raw.text };
    const preview = await this.services.jobs.warm(previewJob, options, { lane: this.lane, signal });
    this.view.post({ type: "preview", row, preview });
  }

  /** A local dataset is indexed to its end. A remote one is downloaded only as far as the user goes. */
  private async keepIndexing(): Promise<void> {
    if (this.isIndexing) return;
    this.isIndexing = true;
    for (let status = this.status; status && !status.isSettled; status = this.status) {
      if (!status.isLocal && (status.isCountFinal || status.numRows >= this.wantedRow)) break;
      const { signal } = this.epoch;
      const indexTo = status.isLocal ? Number.MAX_SAFE_INTEGER : this.wantedRow;
      if (!(await this.reporting(() => this.ask({ indexTo }))) && (!signal.aborted || this.view.signal.aborted)) break;
    }
    this.isIndexing = false;
  }

  private async select(query: RowQuery): Promise<void> {
    this.selecting?.abort();
    const own = new AbortController();
    this.selecting = own;
    const epoch = this.epoch.signal;
    try {
      const selects = this.status && (query.search !== "" || needsLengths(query));
      this.selection = selects ? await this.runSelection(query, AbortSignal.any([own.signal, epoch])) : undefined;
      this.query = query;
      if (selects) void this.keepIndexing();
    } catch (error) {
      if (!(error instanceof CancelledError)) throw error;
    } finally {
      // After a cancel or a failure, the view goes back to the list that it had.
      if (this.selecting === own && !epoch.aborted) {
        this.view.post({ type: "selected", list: ++this.list, query: this.query, numRows: this.selection?.numRows });
      }
    }
  }

  private async runSelection(query: RowQuery, signal: AbortSignal): Promise<Selection> {
    const onProgress = ({ phase, done, total }: Progress): void =>
      this.view.post({ type: "selecting", query, text: phase, share: total ? done / total : undefined });
    onProgress({ phase: query.search ? "Searching" : "Finding the rows", done: 0, unit: "bytes" });
    const options = { ...(await this.options), key: this.status?.key ?? "", query };
    return this.services.jobs.run(selectRowsJob, options, {
      title: `Finding rows of ${labelOf(this.ref)}`,
      quiet: true,
      signal,
      onProgress,
    });
  }

  /** A failure shows in the view, which would otherwise wait for ever. */
  private async reporting<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof CancelledError) return undefined;
      if (!(error instanceof InputError)) this.services.log.error(error instanceof Error ? error : String(error));
      this.view.post({
        type: "failed",
        message: error instanceof InputError ? problemText(error.problem) : messageOf(error),
      });
      return undefined;
    }
  }

  private watch(): vscode.Disposable[] {
    const { data } = this.ref;
    const watcher = vscode.workspace.createFileSystemWatcher(
      new vscode.RelativePattern(vscode.Uri.file(dirname(data)), "*"),
    );
    const changed = (uri: vscode.Uri): void => {
      if (basename(uri.fsPath) !== basename(data)) return;
      this.later("reload", RELOAD_DELAY_IN_MS, () =>
        this.status ? this.reporting(() => this.ask({})) : this.reload(),
      );
    };
    return [watcher, watcher.onDidChange(changed), watcher.onDidCreate(changed)];
  }

  private rest(): void {
    if (!this.panel.visible && this.status?.isLocal && this.status.isSettled && !this.status.failure)
      this.services.jobs.closeLane(this.lane);
  }

  private later(name: "rest" | "reload", delayInMs: number, action: () => unknown): void {
    clearTimeout(this.timers[name]);
    this.timers[name] = setTimeout(action, delayInMs);
  }
}
