// Offers `tokenloom mcp` to VS Code's agents. The API came with 1.101, and the extension also runs on older versions.
import * as vscode from "vscode";
import type { Services } from "./services";

interface Definition {
  cwd?: vscode.Uri;
}

interface McpApi {
  McpStdioServerDefinition?: new (
    label: string,
    command: string,
    args: string[],
    env: Record<string, string>,
    version: string,
  ) => Definition;
  lm?: {
    registerMcpServerDefinitionProvider?(
      id: string,
      provider: {
        provideMcpServerDefinitions(): Definition[];
        resolveMcpServerDefinition(): Promise<Definition>;
      },
    ): vscode.Disposable;
  };
}

export function register({ context, jobs }: Services): void {
  const { McpStdioServerDefinition, lm } = vscode as McpApi;
  if (!McpStdioServerDefinition || !lm?.registerMcpServerDefinitionProvider) return;
  const definition = (variables: Record<string, string | undefined> = {}): Definition => {
    const changed = Object.entries(variables).filter(([name, value]) => value && value !== process.env[name]);
    const env = { ...(Object.fromEntries(changed) as Record<string, string>), ELECTRON_RUN_AS_NODE: "1" };
    const args = [context.asAbsolutePath("dist/cli.js"), "mcp"];
    const server = new McpStdioServerDefinition(
      "Tokenloom",
      process.execPath,
      args,
      env,
      context.extension.packageJSON.version,
    );
    server.cwd = vscode.workspace.workspaceFolders?.[0]?.uri;
    return server;
  };
  context.subscriptions.push(
    lm.registerMcpServerDefinitionProvider("tokenloom", {
      provideMcpServerDefinitions: () => [definition()],
      // VS Code stores what is provided, so the Hub token and the proxy are added only as the server starts.
      resolveMcpServerDefinition: async () => definition(await jobs.variables()),
    }),
  );
}
