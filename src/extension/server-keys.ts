// A key is kept for the server that it was typed for, and goes to no other.
import * as vscode from "vscode";
import { orCancel } from "./failures";
import type { Services } from "./services";

const secretOf = (server: string): string => `serverKey:${new URL(server).origin}`;

export async function keyOfServer(services: Services, server: string): Promise<string | undefined> {
  return services.context.secrets.get(secretOf(server));
}

export async function askKeyOfServer(services: Services, server: string, title: string): Promise<void> {
  const typed = await vscode.window.showInputBox({
    title,
    prompt: "The server's API key, if it needs one. It is kept in VS Code's secret storage.",
    value: await keyOfServer(services, server),
    password: true,
    ignoreFocusOut: true,
  });
  const [key, { secrets }] = [orCancel(typed).trim(), services.context];
  await (key ? secrets.store(secretOf(server), key) : secrets.delete(secretOf(server)));
}
