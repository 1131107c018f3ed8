import type * as vscode from "vscode";
import * as bundle from "./bundle";
import * as check from "./check";
import * as datasets from "./datasets";
import * as pairs from "./pairs";
import * as prepare from "./prepare";
import * as preview from "./preview";
import * as rows from "./rows";
import { createServices } from "./services";

/** Only registers. A feature loads its code when it is first used, which keeps activation quick. */
export function activate(context: vscode.ExtensionContext): void {
  const services = createServices(context);
  for (const feature of [datasets, rows, preview, check, prepare, pairs, bundle]) feature.register(services);
}
