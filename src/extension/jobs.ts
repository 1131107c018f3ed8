import * as vscode from "vscode";
import { describeProblem } from "../contracts/errors";
import type { Job, JobInput, JobResult } from "../contracts/job";
import type { JobEnvironment } from "../contracts/process";
import type { DatasetRef } from "../contracts/project";
import { hasTrainer } from "../contracts/trainer-names";
import { readEnvironment } from "../runner/environment";
import type { RunOptions } from "../runner/run";
import type { WarmProcess } from "../runner/warm";
import { baseFolder, confirmReplace } from "./choose-output";
import { refOf } from "./datasets/ref";
import { noteOn, showProblem } from "./failures";
import { saveEdits } from "./files";
import { networkVariables } from "./network-settings";
import { withoutLinks } from "./notify";
import { showOn } from "./progress";
import { selectedPython } from "./trainers/python";

export const HUB_TOKEN_SECRET = "hubToken";

type Listeners = Pick<RunOptions, "signal" | "onProgress" | "onPartial" | "onWarning" | "onLines" | "onInputs">;

interface Request extends Listeners {
  /** Takes a model from the Hub's cache or not at all: for work that the user did not ask for. */
  isOffline?: boolean;
}

type Training = Parameters<typeof hasTrainer>[0] & { data?: unknown };

/** The paths in a trainer's config count from the workspace folder that holds it. */
function trainingFolder(options: Training): string | undefined {
  return hasTrainer(options) ? baseFolder(options.trainerConfig ?? String(options.data)) : undefined;
}

export interface RunRequest extends Request, Pick<RunOptions, "replace"> {
  /** "Checking chat.jsonl". */
  title: string;
  /** Shows progress in the status bar, and warnings only in the log: for work that the user did not ask for. */
  quiet?: boolean;
  /** The key of a generation server. */
  apiKey?: string;
}

export interface WarmRequest extends Request {
  deadlineInMs?: number;
  /** Calls with one name share a process and wait for each other. A job that may take long needs a name of its own. */
  processName?: string;
}

/** Only what the job takes, so that a dataset's settings can be spread into the options of any job. */
export function optionsOf<J extends Job>(job: J, options: JobInput<J>): JobInput<J> {
  const entries = Object.entries(options).filter(([name, value]) => name in job.options.shape && value !== undefined);
  // A config in the place of the data stands for all its datasets.
  const isWhole = ([name, value]: [string, unknown]): boolean => name === "data" && value === options.trainerConfig;
  return Object.fromEntries(entries.filter((entry) => !isWhole(entry))) as JobInput<J>;
}

/** Runs jobs in other processes, with the user's settings and Hub token. */
export class Jobs implements vscode.Disposable {
  private readonly processes = new Map<string, WarmProcess>();
  private readonly running = new Set<Promise<unknown>>();
  private readonly shutdown = new AbortController();
  /** Kept, because reading a secret is a round trip to the window, which may be on another machine. */
  private hubToken?: Thenable<string | undefined>;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    context.subscriptions.push(
      context.secrets.onDidChange(() => {
        this.hubToken = undefined;
      }),
    );
  }

  /** Runs a job under a progress notification with rate, time left and Cancel. */
  async run<J extends Job>(job: J, options: JobInput<J>, request: RunRequest): Promise<JobResult<J>> {
    const { title, quiet, apiKey, signal, onProgress, onWarning, onLines, onInputs } = request;
    const attempt = {
      dataset: refOf(options as DatasetRef),
      job: { name: job.name, options: optionsOf(job, options) },
    };
    const warned = new Set<string>();
    const folder = trainingFolder(options);
    if (!quiet) for (const file of [options.data, options.trainerConfig].flat()) await saveEdits(file);
    const location = quiet ? vscode.ProgressLocation.Window : vscode.ProgressLocation.Notification;
    const progress = vscode.window.withProgress(
      { title: withoutLinks(title), location, cancellable: true },
      async (bar, token) => {
        const cancel = new AbortController();
        token.onCancellationRequested(() => cancel.abort());
        const showProgress = showOn(bar);
        const workers = vscode.workspace.getConfiguration("tokenloom").get<number>("workers") || undefined;
        const { runJob } = await import("../runner/run");
        const startInMs = Date.now();
        this.log.info(`${title}: started.`);
        const result = await runJob(job, optionsOf(job, { workers, ...options }), {
          cwd: options.trainerConfig ? folder : baseFolder(),
          environment: this.environment(apiKey, folder, request.isOffline),
          signal: AbortSignal.any([cancel.signal, this.shutdown.signal, ...(signal ? [signal] : [])]),
          onLines,
          onPartial: request.onPartial,
          onInputs,
          replace: request.replace,
          confirmReplace,
          onProgress: (progress) => {
            showProgress(progress);
            onProgress?.(progress);
          },
          onWarning: (problem) => {
            this.log.warn(describeProblem(problem));
            // The workspace's settings go to every job that has such an option, whether this run needs them or not.
            if (problem.code === "unused-option" && !problem.at.file) return;
            if (onWarning) onWarning(problem);
            else if (!quiet && problem.severity !== "info" && !warned.has(problem.code)) showProblem(problem, attempt);
            warned.add(problem.code);
          },
        });
        this.log.info(`${title}: done in ${Date.now() - startInMs} ms.`);
        return result;
      },
    );
    const outcome = Promise.resolve(progress).catch((error) => Promise.reject(noteOn(error, attempt)));
    this.running.add(outcome);
    return outcome.finally(() => this.running.delete(outcome));
  }

  /** Runs a short job, with no progress shown, in a process that stays alive between calls. */
  async warm<J extends Job>(job: J, options: JobInput<J>, request: WarmRequest = {}): Promise<JobResult<J>> {
    const { processName = "shared", isOffline, ...rest } = request;
    const folder = trainingFolder(options);
    const [{ WarmProcess }, environment] = await Promise.all([
      import("../runner/warm"),
      this.environment(undefined, folder, isOffline),
    ]);
    const process = this.processes.get(processName) ?? new WarmProcess();
    this.processes.set(processName, process);
    return process.run(job, optionsOf(job, options), {
      ...rest,
      environment,
      cwd: options.trainerConfig ? folder : undefined,
    });
  }

  /** Ends a warm process and frees its memory. The next call starts another. */
  endProcess(name: string): void {
    this.processes.get(name)?.dispose();
    this.processes.delete(name);
  }

  /** The variables that the CLI would read, with the user's settings and Hub token over them, and the Python environment of a folder. */
  async variables(folder?: string): Promise<NodeJS.ProcessEnv> {
    this.hubToken ??= this.context.secrets.get(HUB_TOKEN_SECRET);
    const settings = vscode.workspace.getConfiguration("tokenloom");
    const token = await this.hubToken;
    const chosen = {
      ...networkVariables(vscode.workspace.getConfiguration("http"), process.env),
      // A token that was given to Tokenloom itself is not an implicit one.
      ...(token && { HF_TOKEN: token, HF_HUB_DISABLE_IMPLICIT_TOKEN: "0" }),
      VIRTUAL_ENV: folder && (await selectedPython(folder)),
      HF_ENDPOINT: settings.get<string>("hub.endpoint"),
      HF_HUB_OFFLINE: settings.get<boolean>("hub.offline") ? "1" : undefined,
    };
    return { ...process.env, ...Object.fromEntries(Object.entries(chosen).filter(([, value]) => value)) };
  }

  async environment(apiKey?: string, folder?: string, isOffline = false): Promise<JobEnvironment> {
    const variables = { ...(await this.variables(folder)), ...(isOffline && { HF_HUB_OFFLINE: "1" }) };
    return { ...readEnvironment(variables), ...(apiKey ? { apiKey } : {}) };
  }

  /** Cancels every job, and waits until each has removed what it had begun to write. */
  async stop(): Promise<void> {
    this.dispose();
    await Promise.allSettled(this.running);
  }

  dispose(): void {
    this.shutdown.abort();
    for (const name of this.processes.keys()) this.endProcess(name);
  }
}
