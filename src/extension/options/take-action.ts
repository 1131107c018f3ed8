// What the button of a problem's action does.
import * as vscode from "vscode";
import { JOB_COMMANDS, type SetOption } from "../../contracts/actions";
import { jobs } from "../../contracts/jobs";
import type { Action } from "../../contracts/problem";
import { type DatasetRef, datasetSettings } from "../../contracts/project";
import { changeSetting } from "../datasets/edit-settings";
import { labelOf } from "../datasets/ref";
import { orCancel } from "../failures";
import type { Services } from "../services";
import type { Attempt } from "../ways-on";
import { runAnyJob } from "./run-job";

const { executeCommand } = vscode.commands;

export async function takeAction(services: Services, action: Action, attempt: Attempt): Promise<unknown> {
  const { dataset, list, retry } = attempt;
  switch (action.kind) {
    case "replace":
      return list ? list.open() : retry?.();
    case "set-secret":
      if (action.secret === "api-key") return setOption(services, { kind: "set-option", option: "server" }, attempt);
      return (await executeCommand("tokenloom.setHubToken")) && retry?.();
    case "run-job": {
      const command = JOB_COMMANDS[action.job]?.command;
      if (command) return executeCommand(command, dataset, { preset: action.options });
      return runAnyJob(services, { job: action.job, dataset, preset: action.options });
    }
    case "set-option":
      return setOption(services, action, attempt);
  }
}

/** The option changes where its value came from: the job's list, the dataset's settings or the workspace's. */
async function setOption(
  services: Services,
  action: SetOption,
  { dataset, job, list, retry }: Attempt,
): Promise<unknown> {
  const { option } = action;
  if (dataset && (option === "split" || option === "config")) {
    const other = await askPart(services, dataset, option, action.value);
    return retry ? retry(other) : executeCommand("tokenloom.computeStatistics", other);
  }
  if (list?.options.includes(option)) return list.open(action);
  if (Object.hasOwn(datasetSettings.shape, option) && (dataset || !retry)) {
    await changeSetting(services, dataset, action);
    return retry?.();
  }
  const known = jobs.find(({ name, options }) => name === job?.name && option in options.shape);
  if (known) return runAnyJob(services, { job: known.name, dataset, preset: job?.options, first: action });
  return retry ? retry() : runAnyJob(services, { dataset, first: action });
}

/** Another split or config is another dataset, which starts with the settings of this one. */
async function askPart(
  { datasets }: Services,
  ref: DatasetRef,
  part: "split" | "config",
  given: unknown,
): Promise<DatasetRef> {
  const typed =
    given ??
    (await vscode.window.showInputBox({
      title: labelOf(ref),
      prompt: `The ${part} to read${part === "split" ? ", such as train, validation or test" : ""}.`,
      value: ref[part],
      ignoreFocusOut: true,
    }));
  const other = { ...ref, [part]: String(orCancel(typed)).trim() || undefined };
  await datasets.carry(ref, other, { keepsMap: true });
  return other;
}
