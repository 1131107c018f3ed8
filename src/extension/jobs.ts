import * as vscode from "vscode";
import { describeProblem } from "../contracts/errors";
import type { Job, JobInput, JobResult } from "../contracts/job";
import type { JobEnvironment } from "../contracts/process";
import { readEnvironment } from "../runner/environment";
import type { RunOptions } from "../runner/run";
import type { WarmProcess } from "../runner/warm";
import { baseFolder, confirmReplace } from "./choose-output";
import { problemText } from "./failures";
import { saveEdits } from "./files";
import { networkVariables } from "./network-settings";
import { offerNext, withoutLinks } from "./notify";
import { showOn } from "./progress";

export const HUB_TOKEN_SECRET = "hubToken";

export interface RunRequest extends Pick<RunOptions, "signal" | "onProgress" | "onWarning" | "onLines" | "replace"> {
  /** "Checking chat.jsonl". */
  title: string;
  /** Shows progress in the status bar, and warnings only in the log: for work that the user did not ask for. */
  quiet?: boolean;
  /** The key of a generation server. */
  apiKey?: string;
}

export interface WarmRequest extends Pick<RunOptions, "signal" | "onProgress" | "onWarning" | "onLines"> {
  deadlineInMs?: number;
  /** Calls in one lane share a process and wait for each other. A job that may take long needs a lane of its own. */
  lane?: string;
}

/** Only what the job takes, so that a dataset's settings can be spread into the options of any job. */
export function optionsOf<J extends Job>(job: J, options: JobInput<J>): JobInput<J> {
  const entries = Object.entries(options).filter(([name, value]) => name in job.options.shape && value !== undefined);
  return Object.fromEntries(entries) as JobInput<J>;
}

/** Runs jobs in other processes, with the user's settings and Hub token. */
export class Jobs implements vscode.Disposable {
  private readonly lanes = new Map<string, WarmProcess>();
  private readonly warned = new Set<string>();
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
    const { title, quiet, apiKey, signal, onProgress, onWarning, onLines } = request;
    if (!quiet) await saveEdits(options.data);
    const location = quiet ? vscode.ProgressLocation.Window : vscode.ProgressLocation.Notification;
    return vscode.window.withProgress(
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
          cwd: baseFolder(),
          environment: this.environment(apiKey),
          signal: AbortSignal.any([cancel.signal, this.shutdown.signal, ...(signal ? [signal] : [])]),
          onLines,
          replace: request.replace,
          confirmReplace,
          onProgress: (progress) => {
            showProgress(progress);
            onProgress?.(progress);
          },
          onWarning: (problem) => {
            this.log.warn(describeProblem(problem));
            if (onWarning) onWarning(problem);
            else if (!quiet && problem.severity !== "info") this.warnOnce(problemText(problem));
          },
        });
        this.log.info(`${title}: done in ${Date.now() - startInMs} ms.`);
        return result;
      },
    );
  }

  /** Runs a short job, with no progress shown, in a process that stays alive between calls. */
  async warm<J extends Job>(job: J, options: JobInput<J>, request: WarmRequest = {}): Promise<JobResult<J>> {
    const { lane = "shared", ...rest } = request;
    const [{ WarmProcess }, environment] = await Promise.all([import("../runner/warm"), this.environment()]);
    const process = this.lanes.get(lane) ?? new WarmProcess();
    this.lanes.set(lane, process);
    return process.run(job, optionsOf(job, options), { ...rest, environment });
  }

  /** Ends a lane's process and frees its memory. The next call starts another. */
  closeLane(lane: string): void {
    this.lanes.get(lane)?.dispose();
    this.lanes.delete(lane);
  }

  /** The variables that the CLI would read, with the user's settings and Hub token over them. */
  async variables(): Promise<NodeJS.ProcessEnv> {
    this.hubToken ??= this.context.secrets.get(HUB_TOKEN_SECRET);
    const settings = vscode.workspace.getConfiguration("tokenloom");
    const token = await this.hubToken;
    const chosen = {
      ...networkVariables(vscode.workspace.getConfiguration("http"), process.env),
      // A token that was given to Tokenloom itself is not an implicit one.
      ...(token && { HF_TOKEN: token, HF_HUB_DISABLE_IMPLICIT_TOKEN: "0" }),
      HF_ENDPOINT: settings.get<string>("hub.endpoint"),
      HF_HUB_OFFLINE: settings.get<boolean>("hub.offline") ? "1" : undefined,
    };
    return { ...process.env, ...Object.fromEntries(Object.entries(chosen).filter(([, value]) => value)) };
  }

  async environment(apiKey?: string): Promise<JobEnvironment> {
    return { ...readEnvironment(await this.variables()), ...(apiKey ? { apiKey } : {}) };
  }

  /** Every job on a dataset meets the same warnings, and the log has the repeats. */
  private warnOnce(text: string): void {
    if (!this.warned.has(text)) offerNext(text, [], "warning");
    this.warned.add(text);
  }

  dispose(): void {
    this.shutdown.abort();
    for (const lane of this.lanes.keys()) this.closeLane(lane);
  }
}
