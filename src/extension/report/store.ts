import { createHash } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as vscode from "vscode";
import type { Problem } from "../../contracts/problem";
import type { DatasetRef } from "../../contracts/project";
import type { StatsReport } from "../../contracts/stats";
import { hasTrainer } from "../../contracts/trainer-names";
import { areCurrent, type FileStamps } from "../../io/file-stamps";
import { baseFolder } from "../choose-output";
import { dataStamp } from "../data-stamp";
import type { DatasetOptions } from "../datasets/datasets";
import { keyOf, labelOf } from "../datasets/ref";
import { stampsBeside } from "../files";
import type { RunRequest } from "../jobs";
import { choicesOf } from "../options/choices-of";
import type { Services } from "../services";
import { selectedPython } from "../trainers/python";

/** What the tree shows of a report, and how the report was made. It is small enough for the workspace's state. */
interface Digest
  extends Pick<StatsReport, "shape" | "num_instances" | "num_skipped" | "total_tokens" | "kept" | "datasets"> {
  options: DatasetOptions;
  /** The settings and the state of the data. */
  inputs: string;
  /** Each other file that the job read or looked for. An earlier release's digest has none. */
  stamps?: FileStamps;
  /** Those that the job gave beside its report. */
  warnings?: Problem[];
}

type Manner = Pick<RunRequest, "quiet" | "isOffline" | "onPartial">;

/** The last report of each dataset, so that one survives a reload and can be told to be stale. */
export class ReportStore {
  private readonly changed = new vscode.EventEmitter<DatasetRef>();
  readonly onDidChange = this.changed.event;
  private readonly computing: string[] = [];

  constructor(private readonly services: Services) {}

  /** The dataset's settings, with what was chosen in the report's list of options. */
  async optionsOf(ref: DatasetRef): Promise<DatasetOptions> {
    return (await choicesOf(this.services, { job: { name: "stats" }, dataset: ref, subject: "report" }))
      .values as DatasetOptions;
  }

  isComputing(ref: DatasetRef): boolean {
    return this.computing.includes(keyOf(ref));
  }

  async compute(ref: DatasetRef, signal: AbortSignal, manner: Manner = {}): Promise<void> {
    this.computing.push(keyOf(ref));
    try {
      await this.count(ref, { ...manner, signal });
    } finally {
      this.computing.splice(this.computing.indexOf(keyOf(ref)), 1);
      this.changed.fire(ref);
    }
  }

  private async count(ref: DatasetRef, request: Manner & { signal: AbortSignal }): Promise<void> {
    const options = await this.optionsOf(ref);
    const [{ statsJob }, inputs] = await Promise.all([import("../../contracts/stats"), this.inputsOf(options)]);
    const warned = await this.services.datasets.warnings(ref);
    const stamps: FileStamps = {};
    const report = await this.services.jobs.run(statsJob, options, {
      title: `Token statistics of ${labelOf(ref)}`,
      ...request,
      onWarning: (problem) => warned.push(problem),
      onInputs: (read) => Object.assign(stamps, stampsBeside(ref.data, read)),
    });
    const warnings = warned.filter(({ code }) => code !== "built-in-tokenizer" && !report.problem_counts[code]);
    await mkdir(dirname(this.pathOf(ref)), { recursive: true });
    await writeFile(this.pathOf(ref), JSON.stringify(report));
    const { shape, num_instances, num_skipped, total_tokens, kept, datasets } = report;
    const digest: Digest = {
      shape,
      num_instances,
      num_skipped,
      total_tokens,
      kept,
      datasets,
      options,
      inputs,
      stamps,
      warnings,
    };
    await this.services.memory.set(`report:${keyOf(ref)}`, digest);
  }

  async digest(ref: DatasetRef): Promise<(Digest & { isStale: boolean }) | undefined> {
    const digest = this.services.memory.get<Digest>(`report:${keyOf(ref)}`);
    if (!digest) return undefined;
    const inputs = await this.inputsOf(await this.optionsOf(ref));
    return { ...digest, isStale: digest.inputs !== inputs || !areCurrent(digest.stamps ?? {}) };
  }

  /** A report that is gone, cut short or of another format is simply not there. */
  async read(ref: DatasetRef): Promise<StatsReport | undefined> {
    const report = await readFile(this.pathOf(ref), "utf8")
      .then(JSON.parse)
      .catch(() => undefined);
    return report?.format_version === 1 ? report : undefined;
  }

  /** The view applies the maximum length itself, unless a trainer decides what becomes of a long row. */
  private async inputsOf({ maxLength, overflow, ...options }: DatasetOptions): Promise<string> {
    const { version } = this.services.context.extension.packageJSON;
    const settings = Object.entries({
      trainOn: "assistant",
      ...options,
      ...(hasTrainer(options) && {
        maxLength,
        overflow,
        python: await selectedPython(baseFolder(options.trainerConfig ?? options.data)),
      }),
    });
    return JSON.stringify([version, await dataStamp(options.data), settings.sort(([a], [b]) => a.localeCompare(b))]);
  }

  private pathOf(ref: DatasetRef): string {
    const { storageUri, globalStorageUri } = this.services.context;
    const name = createHash("sha256").update(keyOf(ref)).digest("hex").slice(0, 32);
    return join((storageUri ?? globalStorageUri).fsPath, "reports", `${name}.json`);
  }
}
