// The view of the workspace's trainer configs, each with its datasets.
import { basename, isAbsolute } from "node:path";
import * as vscode from "vscode";
import type { Problem } from "../../contracts/problem";
import type { DatasetRef } from "../../contracts/project";
import type { FoundConfig } from "../../contracts/trainer-configs";
import { TRAINER_LABELS } from "../../contracts/trainer-names";
import { formatCount } from "../../contracts/wording";
import { placeOf } from "../datasets/ref";
import { problemText } from "../failures";
import { isSamePath } from "../paths";
import type { ReportStore } from "../report/store";
import type { Services } from "../services";
import { joinFacts, MISSING } from "../tree/items";
import { ListView } from "../tree/list-view";
import { describeConfig, refInConfig, whyNoDataset } from "./describe";
import { findConfigs, YAML_FILES } from "./find";
import { describeKept } from "./lenses";

type Node =
  | { dataset: DatasetRef; found: FoundConfig }
  | { dataset: DatasetRef; name: string; index: number }
  | { problem: Problem; name: string };

export function showConfigsInTree(services: Services, reports: ReportStore): void {
  const { context, datasets, jobs, projects } = services;
  const freshDigest = async (data: string): ReturnType<ReportStore["digest"]> => {
    const digest = await reports.digest({ data });
    return digest?.isStale ? undefined : digest;
  };

  async function children(node: Node): Promise<Node[]> {
    if (!("found" in node)) return [];
    const { file } = node.found;
    const described = await describeConfig(jobs, await datasets.options(node.dataset));
    if (described.datasets.length === 0) {
      const problem = whyNoDataset(file, described);
      return [{ problem, name: problem.message }];
    }
    return described.datasets.map((dataset, index) => {
      const { name, problem } = dataset;
      return problem ? { problem, name } : { dataset: refInConfig(file, dataset), name, index };
    });
  }

  async function configItem({ file, trainer }: FoundConfig): Promise<vscode.TreeItem> {
    const [{ kept } = {}, shared] = [await freshDigest(file), await datasets.shared(projects.folderFor(file))];
    const isInUse = isSamePath(shared.trainerConfig, file);
    const resourceUri = vscode.Uri.file(file);
    return {
      id: file,
      label: basename(file),
      description: joinFacts([isInUse && "in use", TRAINER_LABELS[trainer], placeOf(file)]),
      tooltip: [file, kept && describeKept(kept)].filter(Boolean).join("\n"),
      iconPath: new vscode.ThemeIcon(kept ? "graph" : "settings"),
      collapsibleState: vscode.TreeItemCollapsibleState.Collapsed,
      resourceUri,
      contextValue: "trainerConfig",
      command: { title: "Open", command: "vscode.open", arguments: [resourceUri] },
    };
  }

  async function item(node: Node): Promise<vscode.TreeItem> {
    if ("found" in node) return configItem(node.found);
    if ("problem" in node) {
      const at = { line: 1, ...node.problem.at };
      const command = { title: "Go to Line", command: "tokenloom.openPosition", arguments: [at] };
      return { label: node.name, tooltip: problemText(node.problem), iconPath: MISSING.icon, command };
    }
    const { dataset, name, index } = node;
    const kept = (await freshDigest(dataset.ofConfig ?? ""))?.datasets?.[index];
    return {
      label: name,
      description: kept ? formatCount(kept.num_rows, "row") : placeOf(dataset.data),
      tooltip: [dataset.data, kept && describeKept(kept)].filter(Boolean).join("\n"),
      iconPath: new vscode.ThemeIcon(isAbsolute(dataset.data) ? "database" : "cloud"),
      contextValue: "datasetOfConfig",
      command: { title: "Browse Rows", command: "tokenloom.browseRows", arguments: [dataset] },
    };
  }

  const list = async (): Promise<Node[]> =>
    (await findConfigs(jobs)).map((found) => ({ dataset: { data: found.file }, found }));
  const view = new ListView<Node>(services, "tokenloom.configs", { pattern: YAML_FILES, list, children, item });
  context.subscriptions.push(reports.onDidChange(() => view.refreshSoon()));
}
