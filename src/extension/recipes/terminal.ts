import { type ChildProcess, fork } from "node:child_process";
import * as vscode from "vscode";
import { messageOf } from "../../contracts/errors";
import { ASK_PARENT, CANCEL, type ReplaceQuestion } from "../../contracts/outputs";
import { confirmReplace } from "../choose-output";
import type { Services } from "../services";

const CONTROL_C = "\x03";

/**
 * Runs the CLI in a task's terminal. A plain process task would be simpler, but VS Code may store its variables to
 * restore the terminal, and they hold the Hub token.
 */
export function cliTerminal(
  { context, jobs }: Services,
  cwd: string,
  args: string[],
  { apiKey, mayAsk }: { apiKey?: string; mayAsk: boolean },
): vscode.Pseudoterminal {
  const written = new vscode.EventEmitter<string>();
  const closed = new vscode.EventEmitter<number>();
  const write = (text: string): void => written.fire(text.replaceAll("\n", "\r\n"));
  let child: ChildProcess | undefined;
  let isCancelled = false;
  const cancel = (): void => {
    isCancelled = true;
    // On Windows a signal kills at once, and the job would leave its staging folder behind.
    if (child?.connected) child.send(CANCEL, () => {});
  };
  const start = async (): Promise<number> => {
    const env = {
      ...(await jobs.variables(cwd)),
      ...(apiKey && { TOKENLOOM_API_KEY: apiKey }),
      ...(mayAsk && { [ASK_PARENT]: "1" }),
      ELECTRON_RUN_AS_NODE: "1",
    };
    if (isCancelled) return 130;
    const cli = fork(context.asAbsolutePath("dist/cli.js"), args, {
      cwd,
      env,
      execArgv: [],
      stdio: ["ignore", "pipe", "pipe", "ipc"],
    });
    child = cli;
    cli.on("message", async ({ replace }: ReplaceQuestion) => cli.send(await confirmReplace(replace), () => {}));
    for (const stream of [cli.stdout, cli.stderr]) stream?.setEncoding("utf8").on("data", write);
    return new Promise((resolve, reject) => cli.on("error", reject).on("close", (code) => resolve(code ?? 130)));
  };
  context.subscriptions.push({ dispose: cancel });
  return {
    onDidWrite: written.event,
    onDidClose: closed.event,
    open: () =>
      void start().then(
        (code) => closed.fire(code),
        (error) => {
          write(`${messageOf(error)}\n`);
          closed.fire(1);
        },
      ),
    close: cancel,
    handleInput: (data) => data === CONTROL_C && cancel(),
  };
}
