import * as vscode from "vscode";
import { Datasets } from "./datasets/datasets";
import { noteOn, reportFailure } from "./failures";
import { Jobs } from "./jobs";
import { Memory } from "./memory";
import { Projects } from "./project/projects";
import type { Attempt } from "./ways-on";

/** What every feature shares. */
export interface Services {
  context: vscode.ExtensionContext;
  log: vscode.LogOutputChannel;
  /** What is remembered for this workspace. */
  memory: Memory;
  jobs: Jobs;
  datasets: Datasets;
  projects: Projects;
  /** Registers a command whose failure is shown and logged. A `CancelledError` ends it quietly. It gives whether it worked. */
  command<Args extends unknown[]>(id: `tokenloom.${string}`, handler: (...args: Args) => unknown): void;
  /** Runs work that no command started, such as a listener's, and treats its failure in the same way. */
  guard<Result>(work: () => Result | PromiseLike<Result>, attempt?: Attempt): Promise<Result | undefined>;
}

export function createServices(context: vscode.ExtensionContext): Services {
  const log = vscode.window.createOutputChannel("Tokenloom", { log: true });
  const jobs = new Jobs(context, log);
  const projects = new Projects(context);
  const memory = new Memory(context.workspaceState);
  const datasets = new Datasets(context, memory, projects, jobs);
  context.subscriptions.push(log, jobs);

  const guard: Services["guard"] = async (work, attempt = { retry: () => guard(work) }) => {
    try {
      return await work();
    } catch (error) {
      reportFailure(noteOn(error, attempt), log);
      return undefined;
    }
  };
  return {
    context,
    log,
    memory,
    jobs,
    datasets,
    projects,
    guard,
    command(id, handler) {
      const run = async (...args: unknown[]): Promise<boolean> => {
        const work = async (): Promise<boolean> => {
          await handler(...(args as never));
          return true;
        };
        return (await guard(work, { retry: (dataset) => run(...(dataset ? [dataset] : args)) })) === true;
      };
      context.subscriptions.push(vscode.commands.registerCommand(id, run));
    },
  };
}
