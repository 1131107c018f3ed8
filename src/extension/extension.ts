import type * as vscode from "vscode";
import * as agents from "./agents";
import * as bundle from "./bundle";
import * as check from "./check";
import * as datasets from "./datasets";
import * as pairs from "./pairs";
import * as prepare from "./prepare";
import * as preview from "./preview";
import * as recipes from "./recipes";
import * as report from "./report";
import { ReportStore } from "./report/store";
import * as rows from "./rows";
import { createServices } from "./services";
import * as tree from "./tree";
import * as walkthrough from "./walkthrough";

/** Only registers. A feature loads its code when it is first used, which keeps activation quick. */
export function activate(context: vscode.ExtensionContext): void {
  const services = createServices(context);
  const reports = new ReportStore(services);
  report.register(services, reports);
  tree.register(services, reports);
  for (const feature of [datasets, recipes, walkthrough, rows, preview, check, prepare, pairs, bundle, agents])
    feature.register(services);
}
