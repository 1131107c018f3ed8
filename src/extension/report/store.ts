import { createHash } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as vscode from "vscode";
import type { DatasetRef } from "../../contracts/project";
import type { StatsReport } from "../../contracts/stats";
import type { DatasetOptions } from "../datasets/datasets";
import { keyOf, labelOf } from "../datasets/ref";
import type { Services } from "../services";
import { stampOf, stampOfTokenizer } from "./stamp";

/** What the tree shows of a report, and how the report was made. It is small enough for the workspace's state. */
interface Digest extends Pick<StatsReport, "shape" | "num_instances" | "num_skipped" | "total_tokens"> {
  options: DatasetOptions;
  inputs: string;
}

/** The last report of each dataset, so that one survives a reload and can be told to be stale. */
export class ReportStore {
  private readonly changed = new vscode.EventEmitter<DatasetRef>();
  readonly onDidChange = this.changed.event;

  constructor(private readonly services: Services) {}

  async compute(ref: DatasetRef, options: DatasetOptions, signal: AbortSignal): Promise<void> {
    const [{ statsJob }, inputs] = await Promise.all([import("../../contracts/stats"), this.inputsOf(options)]);
    // The report shows its own warnings.
    const request = { title: `Token statistics of ${labelOf(ref)}`, signal, onWarning: () => {} };
    const report = await this.services.jobs.run(statsJob, options, request);
    await mkdir(dirname(this.pathOf(ref)), { recursive: true });
    await writeFile(this.pathOf(ref), JSON.stringify(report));
    const { shape, num_instances, num_skipped, total_tokens } = report;
    const digest: Digest = { shape, num_instances, num_skipped, total_tokens, options, inputs };
    await this.services.memory.set(`report:${keyOf(ref)}`, digest);
    this.changed.fire(ref);
  }

  async digest(ref: DatasetRef): Promise<(Digest & { isStale: boolean }) | undefined> {
    const digest = this.services.memory.get<Digest>(`report:${keyOf(ref)}`);
    if (!digest) return undefined;
    return { ...digest, isStale: digest.inputs !== (await this.inputsOf(await this.services.datasets.options(ref))) };
  }

  /** A report that is gone, cut short or of another format is simply not there. */
  async read(ref: DatasetRef): Promise<StatsReport | undefined> {
    const report = await readFile(this.pathOf(ref), "utf8")
      .then(JSON.parse)
      .catch(() => undefined);
    return report?.format_version === 1 ? report : undefined;
  }

  /** All that decides a report. The maximum length does not: the view applies it. */
  private async inputsOf({
    data,
    tokenizer,
    template,
    templateName,
    variables,
    trainOn,
    map,
  }: DatasetOptions): Promise<string> {
    const stamps = await Promise.all([stampOf(data), stampOfTokenizer(tokenizer), stampOf(template)]);
    const { version } = this.services.context.extension.packageJSON;
    return JSON.stringify([version, stamps, tokenizer, template, templateName, variables, trainOn ?? "assistant", map]);
  }

  private pathOf(ref: DatasetRef): string {
    const { storageUri, globalStorageUri } = this.services.context;
    const name = createHash("sha256").update(keyOf(ref)).digest("hex").slice(0, 32);
    return join((storageUri ?? globalStorageUri).fsPath, "reports", `${name}.json`);
  }
}
