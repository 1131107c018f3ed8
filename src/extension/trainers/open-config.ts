// One trainer's config in a text editor: its findings as it is typed, and its figures once it is saved.
import { stat } from "node:fs/promises";
import type * as vscode from "vscode";
import { CancelledError, InputError } from "../../contracts/errors";
import type { Problem } from "../../contracts/problem";
import type { ConfigDescription } from "../../contracts/trainer-configs";
import { InputWatcher, LARGEST_DOCUMENT_IN_BYTES } from "../files";
import { latestOnly } from "../preview/latest";
import type { ReportStore } from "../report/store";
import type { Services } from "../services";
import { describeConfig } from "./describe";
import type { ConfigState } from "./lenses";

const TYPING_PAUSE_IN_MS = 300;

export class OpenConfig implements vscode.Disposable {
  readonly state: ConfigState = {};
  /** Why the last count that nobody asked for failed. */
  private countFailure?: Problem;
  private isCountDue = true;
  private timer?: NodeJS.Timeout;
  private readonly closed = new AbortController();
  private readonly inputs = new InputWatcher(() => this.refresh());
  private readonly describe = latestOnly(() => this.services.guard(() => this.read()));
  private readonly count = latestOnly(() => this.services.guard(() => this.countIfCheap()));

  constructor(
    private readonly services: Services,
    private readonly reports: ReportStore,
    readonly document: vscode.TextDocument,
    private readonly onChange: () => void,
  ) {
    this.describe();
  }

  get problems(): Problem[] {
    const { problems = [] } = this.state.described ?? {};
    return this.countFailure && !this.document.isDirty ? [...problems, this.countFailure] : problems;
  }

  /** The text, a setting or a file that the config leads to has changed. */
  refresh(): void {
    this.countFailure = undefined;
    this.isCountDue = true;
    clearTimeout(this.timer);
    this.timer = setTimeout(this.describe, TYPING_PAUSE_IN_MS);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.inputs.dispose();
    this.closed.abort(new CancelledError());
  }

  private get ref(): { data: string } {
    return { data: this.document.uri.fsPath };
  }

  private async read(): Promise<void> {
    const { jobs, datasets } = this.services;
    const options = await datasets.options(this.ref);
    const request = { onInputs: this.inputs.add };
    const plain = await describeConfig(jobs, options, request);
    // Loading the model reads the first rows, and nothing is fetched until the user asks.
    const mayLoad = plain.trainer !== undefined && !plain.datasets.some(({ data }) => /^https?:/i.test(data));
    const described = mayLoad ? await describeConfig(jobs, options, { ...request, loadModel: true }) : plain;
    this.state.described = { ...described, problems: described.problems.filter(({ code }) => code !== "offline") };
    await this.showReport();
    this.count();
  }

  private async showReport(): Promise<void> {
    const digest = await this.reports.digest(this.ref);
    if (digest?.isStale === false) this.inputs.add(digest.stamps ?? {});
    Object.assign(this.state, { kept: digest?.kept, isStale: digest?.isStale });
    this.onChange();
  }

  private async countIfCheap(): Promise<void> {
    const { described, kept, isStale } = this.state;
    if (!this.isCountDue || this.document.isDirty || (kept && !isStale) || !(await isCheap(described))) return;
    // A count that the user asked for ends with a change of the store, which leads here again.
    if (this.reports.isComputing(this.ref)) return;
    this.isCountDue = false;
    this.state.isCounting = true;
    this.onChange();
    try {
      await this.reports.compute(this.ref, this.closed.signal, { quiet: true, isOffline: true });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.countFailure = error.problem;
    } finally {
      this.state.isCounting = false;
      await this.showReport();
    }
  }

  /** A count of this config has ended, for which the model may have been fetched. */
  acceptReport(): void {
    this.countFailure = undefined;
    this.isCountDue = false;
    this.describe();
  }
}

/** Whether the model is at hand, and the datasets are small local files. */
async function isCheap(described: ConfigDescription | undefined): Promise<boolean> {
  if (!described?.info || described.problems.some(({ severity }) => severity === "error")) return false;
  let sizeInBytes = 0;
  for (const { data } of described.datasets) {
    const file = await stat(data).catch(() => undefined);
    sizeInBytes += file?.isFile() ? file.size : Infinity;
  }
  return sizeInBytes < LARGEST_DOCUMENT_IN_BYTES;
}
