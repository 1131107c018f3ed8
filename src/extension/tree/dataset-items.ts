import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import { CancelledError, messageOf } from "../../contracts/errors";
import type { DatasetRef } from "../../contracts/project";
import { SHAPE_LABELS, type ShapeName } from "../../contracts/shapes";
import { formatBytes, formatCount } from "../../contracts/wording";
import type { DatasetOptions } from "../datasets/datasets";
import { keyOf, labelOf, placeOf, tokenizerLabel } from "../datasets/ref";
import { stampOf } from "../report/stamp";
import type { ReportStore } from "../report/store";
import type { Services } from "../services";
import { joinFacts, MISSING } from "./items";

type Node = { dataset: DatasetRef };

/** What a look at a dataset's first rows tells, with no tokenizer. */
interface Glance {
  shape?: ShapeName | null;
  numRows?: number;
  sizeInBytes?: number;
  failure?: string;
}

const LANE = "tree";
const GLANCE_DEADLINE_IN_MS = 30_000;

/** Shows each dataset at once with what is known, and again when a glance at it has told more. */
export class DatasetItems {
  private readonly glances = new Map<string, { inputs: string; node: Node; glance?: Glance }>();
  private numPending = 0;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly services: Services,
    private readonly reports: ReportStore,
    private readonly refresh: (node: Node) => void,
  ) {}

  forget(): void {
    this.glances.clear();
  }

  async item(node: Node): Promise<vscode.TreeItem> {
    const { dataset } = node;
    const [options, digest] = await Promise.all([
      this.services.datasets.options(dataset),
      this.reports.digest(dataset),
    ]);
    const isLocal = isAbsolute(dataset.data);
    const exists = isLocal && existsSync(dataset.data);
    const isMissing = isLocal && !exists && !/[*?{[]/.test(dataset.data);
    // A project file may name any address, so nothing is fetched until the user asks.
    const glance = isLocal && !isMissing ? await this.glanceAt(node, options) : {};
    const counted = digest?.isStale === false ? digest : undefined;
    const shape = counted?.shape ?? glance.shape;
    const numRows = counted ? counted.num_instances + counted.num_skipped : glance.numRows;
    const facts = joinFacts([
      numRows !== undefined && formatCount(numRows, "row"),
      shape === null ? "Unknown shape" : shape && SHAPE_LABELS[shape],
      glance.sizeInBytes !== undefined && formatBytes(glance.sizeInBytes),
    ]);
    const trouble = isMissing ? MISSING.text : glance.failure && "cannot be read";
    const report = counted ? formatCount(counted.total_tokens, "token") : digest ? "stale" : "none yet";
    const icon = digest?.isStale
      ? new vscode.ThemeIcon("history", new vscode.ThemeColor("list.warningForeground"))
      : new vscode.ThemeIcon(counted ? "graph" : isLocal ? "database" : "cloud");
    return {
      id: keyOf(dataset),
      label: labelOf(dataset),
      description: joinFacts([trouble, digest?.isStale && "stale report", facts, placeOf(dataset.data)]),
      tooltip: [
        dataset.data,
        glance.failure ?? facts,
        `Tokenizer: ${tokenizerLabel(options.tokenizer)}`,
        `Report: ${report}`,
      ]
        .filter(Boolean)
        .join("\n"),
      iconPath: trouble ? MISSING.icon : icon,
      resourceUri: exists ? vscode.Uri.file(dataset.data) : undefined,
      contextValue: `tokenloom.dataset${exists ? " local" : ""}`,
      command: { title: "Browse Rows", command: "tokenloom.browseRows", arguments: [dataset] },
    };
  }

  private async glanceAt(node: Node, options: DatasetOptions): Promise<Glance> {
    const inputs = JSON.stringify([await stampOf(options.data), options.map]);
    const known = this.glances.get(keyOf(node.dataset));
    if (known?.inputs === inputs) {
      known.node = node;
      return known.glance ?? {};
    }
    // The last glance serves until the new one is there, so that a growing file does not flicker.
    const entry = { inputs, node, glance: known?.glance };
    this.glances.set(keyOf(node.dataset), entry);
    this.numPending++;
    this.queue = this.queue.then(async () => {
      const isWanted = this.glances.get(keyOf(node.dataset)) === entry;
      if (isWanted) entry.glance = await this.describe(options);
      if (isWanted) this.refresh(entry.node);
      if (--this.numPending === 0) this.services.jobs.closeLane(LANE);
    });
    return entry.glance ?? {};
  }

  private async describe(options: DatasetOptions): Promise<Glance> {
    const { jobs } = this.services;
    try {
      const { describeJob } = await import("../../contracts/datasets");
      const found = await jobs.warm(describeJob, options, { lane: LANE, deadlineInMs: GLANCE_DEADLINE_IN_MS });
      return { shape: found.shape, numRows: found.num_rows ?? undefined, sizeInBytes: found.size ?? undefined };
    } catch (error) {
      return error instanceof CancelledError ? {} : { failure: messageOf(error) };
    }
  }
}
