// The Python environment that is selected in VS Code, in which a trainer's files are looked for first.
import { isAbsolute } from "node:path";
import * as vscode from "vscode";

/** The part that is used of the Python extension's API. */
interface PythonApi {
  environments?: {
    getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
    onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
  };
}

const changed = new vscode.EventEmitter<void>();
export const onDidSelectPython = changed.event;

let environments: PythonApi["environments"];

/** An environment's folder or its interpreter. This starts the Python extension, so ask only for a trainer. */
export async function selectedPython(folder: string): Promise<string | undefined> {
  const extension = vscode.extensions.getExtension<PythonApi>("ms-python.python");
  const api = await extension?.activate().then(undefined, () => undefined);
  if (api?.environments && !environments) {
    environments = api.environments;
    environments.onDidChangeActiveEnvironmentPath(() => changed.fire());
  }
  const path = environments?.getActiveEnvironmentPath(vscode.Uri.file(folder)).path;
  // With nothing selected it is the bare word "python".
  return path && isAbsolute(path) ? path : undefined;
}
