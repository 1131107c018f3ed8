import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import { CancelledError, messageOf } from "../../contracts/errors";
import { SOURCE_TITLES, type SourceName } from "../../contracts/pair-reasons";
import type { DatasetRef } from "../../contracts/project";
import { SHAPE_LABELS, type ShapeName } from "../../contracts/shapes";
import { formatBytes, formatCount } from "../../contracts/wording";
import { dataStamp } from "../data-stamp";
import type { DatasetOptions } from "../datasets/datasets";
import { keyOf, labelOf, modelLabel, placeOf } from "../datasets/ref";
import type { ReportStore } from "../report/store";
import type { Services } from "../services";
import { joinFacts, MISSING } from "./items";

/** A side bar is too narrow for a name and its facts on one line, so `facts` are lines of their own. */
type Node = { dataset: DatasetRef; facts?: string[] };

/** What a dataset's first rows tell, with no tokenizer. */
interface Facts {
  shape?: ShapeName | null;
  comparisons?: SourceName;
  numRows?: number;
  sizeInBytes?: number;
  failure?: string;
}

const PROCESS = "tree";
const DEADLINE_IN_MS = 30_000;

/** About what a side bar of the usual width shows under an item. */
const LINE_LENGTH = 32;

function linesOf(figures: (string | false)[], kind: string | undefined): string[] {
  const line = joinFacts([figures[0], kind, figures[1]]);
  return line.length <= LINE_LENGTH ? [line || "Not read yet"] : [joinFacts(figures), kind ?? ""].filter(Boolean);
}

/** Shows each dataset at once with what is known, and again when its first rows have been read. */
export class DatasetItems {
  private readonly known = new Map<string, { inputs: string; node: Node; facts?: Facts }>();
  private numPending = 0;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly services: Services,
    private readonly reports: ReportStore,
    private readonly refresh: (node: Node) => void,
  ) {}

  forget(): void {
    this.known.clear();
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
    const facts = isLocal && !isMissing ? await this.factsOf(node, options) : {};
    const counted = digest?.isStale === false ? digest : undefined;
    const shape = counted?.shape ?? facts.shape;
    const numRows = counted ? counted.num_instances + counted.num_skipped : facts.numRows;
    const kind = shape
      ? SHAPE_LABELS[shape]
      : facts.comparisons
        ? SOURCE_TITLES[facts.comparisons]
        : shape === null && "Unknown shape";
    const rows = numRows !== undefined && formatCount(numRows, "row");
    const size = facts.sizeInBytes !== undefined && formatBytes(facts.sizeInBytes);
    const trouble = isMissing ? MISSING.text : facts.failure && "cannot be read";
    const report = counted ? formatCount(counted.total_tokens, "token") : digest ? "stale" : "none yet";
    const icon = digest?.isStale
      ? new vscode.ThemeIcon("history", new vscode.ThemeColor("list.warningForeground"))
      : new vscode.ThemeIcon(counted ? "graph" : isLocal ? "database" : "cloud");
    node.facts = linesOf([rows, counted ? report : size], kind || facts.failure);
    return {
      id: keyOf(dataset),
      label: labelOf(dataset),
      description: joinFacts([trouble, digest?.isStale && "stale report", placeOf(dataset.data)]),
      collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
      tooltip: [
        dataset.data,
        facts.failure ?? joinFacts([rows, kind, size]),
        `Model: ${modelLabel(options)}`,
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

  private async factsOf(node: Node, options: DatasetOptions): Promise<Facts> {
    const inputs = JSON.stringify([await dataStamp(options.data), options.map]);
    const known = this.known.get(keyOf(node.dataset));
    if (known?.inputs === inputs) {
      known.node = node;
      return known.facts ?? {};
    }
    // The last facts serve until the new ones are there, so that a growing file does not flicker.
    const entry = { inputs, node, facts: known?.facts };
    this.known.set(keyOf(node.dataset), entry);
    this.numPending++;
    this.queue = this.queue.then(async () => {
      const isWanted = this.known.get(keyOf(node.dataset)) === entry;
      if (isWanted) entry.facts = await this.describe(options);
      if (isWanted) this.refresh(entry.node);
      if (--this.numPending === 0) this.services.jobs.endProcess(PROCESS);
    });
    return entry.facts ?? {};
  }

  private async describe(options: DatasetOptions): Promise<Facts> {
    const { jobs } = this.services;
    try {
      const { describeJob } = await import("../../contracts/datasets");
      const found = await jobs.warm(describeJob, options, { processName: PROCESS, deadlineInMs: DEADLINE_IN_MS });
      return {
        shape: found.shape,
        comparisons: found.comparisons,
        numRows: found.num_rows ?? undefined,
        sizeInBytes: found.size ?? undefined,
      };
    } catch (error) {
      return error instanceof CancelledError ? {} : { failure: messageOf(error) };
    }
  }
}
