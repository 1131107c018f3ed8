// Any job of the CLI, from the list of its options. Its result opens as JSON.

import * as vscode from "vscode";
import type { SetOption } from "../../contracts/actions";
import { CancelledError } from "../../contracts/errors";
import type { Job } from "../../contracts/job";
import { jobs } from "../../contracts/jobs";
import type { DatasetRef } from "../../contracts/project";
import { labelOf } from "../datasets/ref";
import { orCancel } from "../failures";
import { offerNext } from "../notify";
import type { Services } from "../services";
import { showPick } from "../show-pick";
import type { Values } from "./ask";
import { runWithOptions } from "./list";

/** More than this belongs in a file. */
const MOST_CHARACTERS = 4e6;

export interface JobRequest {
  job?: string;
  dataset?: DatasetRef;
  preset?: Values;
  first?: SetOption;
}

export async function runAnyJob(services: Services, request: JobRequest): Promise<void> {
  const job: Job = jobs.find(({ name }) => name === request.job) ?? (await pickJob());
  const { shape } = job.options;
  const takesData = job.positional === "data" && shape.data.safeParse("-").success;
  const resolve = shape.data?.safeParse(undefined).success && shape.trainerConfig ? "resolveTraining" : "resolve";
  const dataset = takesData ? await services.datasets[resolve](request.dataset) : undefined;
  const title = dataset ? `${job.name} on ${labelOf(dataset)}` : job.name;
  const required = Object.keys(shape).filter((name) => name !== "data" && !shape[name].safeParse(undefined).success);
  await runWithOptions<Job, Values>(
    services,
    {
      job,
      title: `Run ${title}`,
      start: "Run",
      dataset,
      subject: "any",
      preset: request.preset,
      first: required,
      run: (options) => runAndShow(services, job, options, title),
    },
    request.first,
  );
}

async function pickJob(): Promise<Job> {
  const items = jobs.map((job: Job) => ({ label: job.name, detail: job.summary, job }));
  return orCancel(await showPick(items, { title: "Run a Job", matchOnDetail: true })).job;
}

async function runAndShow(services: Services, job: Job, options: Values, title: string): Promise<void> {
  let lines = "";
  const full = new AbortController();
  const onLines = (more: string): void => {
    lines += more;
    if (lines.length > MOST_CHARACTERS) full.abort();
  };
  const result = await services.jobs
    .run(job, options, { title: `Running ${title}`, onLines, signal: full.signal })
    .catch((error) => (error instanceof CancelledError && full.signal.aborted ? undefined : Promise.reject(error)));
  const shown = lines
    ? { language: "jsonl", content: lines }
    : { language: "json", content: JSON.stringify(result, null, 2) };
  await vscode.window.showTextDocument(await vscode.workspace.openTextDocument(shown));
  const message = full.signal.aborted ? `Stopped ${title} after its first lines. A recipe gives all.` : `Ran ${title}.`;
  offerNext(message, [{ title: "Save as Recipe", run: () => services.projects.saveRecipe(job, options) }]);
}
