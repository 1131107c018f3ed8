import type * as vscode from "vscode";
import * as agents from "./agents";
import * as bundle from "./bundle";
import * as check from "./check";
import * as datasets from "./datasets";
import * as exported from "./exported";
import type { Jobs } from "./jobs";
import * as options from "./options";
import * as pairs from "./pairs";
import * as plan from "./plan";
import * as prepare from "./prepare";
import * as preview from "./preview";
import * as recipes from "./recipes";
import * as report from "./report";
import { ReportStore } from "./report/store";
import * as rows from "./rows";
import { createServices } from "./services";
import * as trainers from "./trainers";
import * as tree from "./tree";
import * as walkthrough from "./walkthrough";

let jobs: Jobs | undefined;

/** Only registers. A feature loads its code when it is first used, which keeps activation quick. */
export function activate(context: vscode.ExtensionContext): void {
  const services = createServices(context);
  ({ jobs } = services);
  const reports = new ReportStore(services);
  report.register(services, reports);
  tree.register(services, reports);
  trainers.register(services, reports);
  for (const feature of [
    datasets,
    options,
    recipes,
    walkthrough,
    rows,
    preview,
    check,
    prepare,
    plan,
    pairs,
    bundle,
    exported,
    agents,
  ])
    feature.register(services);
}

/** VS Code waits some seconds for this before it ends the host. */
export const deactivate = (): Promise<void> | undefined => jobs?.stop();
