// The one list of options: a Quick Pick made from a job's contract, in which Enter starts the job.

import type * as vscode from "vscode";
import type { z } from "zod";
import { actionOf, type SetOption } from "../../contracts/actions";
import { CancelledError, InputError } from "../../contracts/errors";
import type { Job, JobInput } from "../../contracts/job";
import { type DatasetRef, datasetSettings } from "../../contracts/project";
import { chooseOutput, type OutputRequest } from "../choose-output";
import { noteOn, orCancel, reportFailure } from "../failures";
import { withoutIcons } from "../notify";
import { separator } from "../separator";
import type { Services } from "../services";
import { showPick } from "../show-pick";
import { askValue, showValue, type Values } from "./ask";
import type { Choices } from "./choices";
import { choicesOf } from "./choices-of";
import { type Field, fieldsOf } from "./fields";

/** A line with no `change` starts the job. */
export type Line<Options> = vscode.QuickPickItem & { change?(): Partial<Options> | Promise<Partial<Options>> };

type Name<Options> = keyof Options & string;

export interface Form<J extends Job, Options = JobInput<J>> {
  job: J;
  title: string;
  /** The first line: "Export". */
  start: string;
  /** Its settings are the starting values, and the choices are remembered for it. */
  dataset?: DatasetRef;
  /** What else the choices are remembered for. */
  subject?: string;
  /** Asks for the workspace's model first, if it has none. */
  needsModel?: boolean;
  /** Shows the list only when a message leads to it. */
  startsAtOnce?: boolean;
  /** Options of the editor's own, or others in place of the job's. */
  extra?: Record<string, z.ZodType>;
  /** Starting values. They beat the dataset's settings. */
  defaults?: Partial<Options>;
  /** Taken as if the user had just chosen them. */
  preset?: Partial<Options>;
  /** These lead the list. All others follow, but for `hidden`. */
  first?: Name<Options>[] | ((values: Options) => Name<Options>[]);
  hidden?: Name<Options>[] | ((values: Options) => Name<Options>[]);
  /** For an option that its schema does not describe well enough. `ask` may change several, and may ask for any in the usual way. */
  custom?: {
    [Option in Name<Options>]?: {
      label?: string;
      show?(values: Options): string | undefined;
      ask?(values: Options, usual: (name: Name<Options>) => Promise<Partial<Options>>): Promise<Partial<Options>>;
    };
  };
  /** The lines above the options, where there are more than `start`. */
  head?(start: Line<Options>, values: Options): Line<Options>[] | Promise<Line<Options>[]>;
  /** With this, `out` is asked for last, and is no line of the list. */
  output?(values: Options): Omit<OutputRequest, "title">;
  run(options: Options): Promise<unknown>;
}

type AnyForm = Form<Job, Values>;

/** Shows the list, asks for the output and runs the job. A failure's message leads back to the list. */
export async function runWithOptions<J extends Job, Options = JobInput<J>>(
  services: Services,
  form: Form<J, NoInfer<Options>>,
  first?: SetOption,
): Promise<void> {
  if (form.dataset && form.needsModel) await services.datasets.ensureTokenizer(form.dataset);
  const list = new OptionsList(services, form as unknown as AnyForm);
  await list.open(form.preset as Values | undefined, first, form.startsAtOnce);
}

class OptionsList {
  private readonly fields: Field[];

  constructor(
    private readonly services: Services,
    private readonly form: AnyForm,
  ) {
    this.fields = fieldsOf({ ...form.job.options.shape, ...form.extra });
  }

  async open(preset: Values = {}, first?: SetOption, startsAtOnce = false): Promise<void> {
    const choices = await choicesOf(this.services, this.form);
    await choices.change(preset);
    if (first) await choices.change(await this.changeOf(first, choices.values));
    if (!startsAtOnce) await this.untilStarted(choices);
    const { title, output, job, dataset, custom = {}, defaults = {} } = this.form;
    for (const { name, isRequired } of this.fields) {
      if (isRequired && choices.values[name] === undefined && !(name === "out" && output))
        await choices.change(await this.ask(name, choices.values));
    }
    if (output) await choices.change(await chooseOutput({ title, ...output(choices.values) }));
    try {
      await this.run(choices);
    } catch (error) {
      const isSetting = (name: string): boolean =>
        dataset !== undefined &&
        name in datasetSettings.shape &&
        !(name in custom || name in defaults || choices.names.includes(name));
      const options = Object.keys(job.options.shape).filter((name) => !isSetting(name));
      throw noteOn(error, { dataset, list: { options, open: (action) => this.open({}, action) } });
    }
  }

  /** Rows whose columns are not known are asked about at once, since nothing else can be done with them. */
  private async run(choices: Choices): Promise<void> {
    const { dataset, custom, run } = this.form;
    try {
      await run(choices.values);
    } catch (error) {
      const action = error instanceof InputError ? actionOf(error.problem) : undefined;
      if (!dataset || action?.kind !== "set-option" || !/^(map|field|againstField)$/.test(action.option)) throw error;
      if (action.option === "map" && !custom?.map)
        await this.services.datasets.chooseMapping(dataset, action.value as Record<string, string> | undefined);
      else await choices.change(await this.ask(action.option, choices.values));
      await run((await choicesOf(this.services, this.form)).values);
    }
  }

  private async untilStarted(choices: Choices): Promise<void> {
    const placeHolder = "Press Enter to start, or choose an option to change";
    const options = { title: withoutIcons(this.form.title), placeHolder };
    for (;;) {
      const { change } = orCancel(await showPick(await this.lines(choices), options));
      if (!change) return;
      try {
        await choices.change(await change());
      } catch (error) {
        // Escape, or a value that does not work, leaves that option as it was and the list open.
        if (!(error instanceof CancelledError)) reportFailure(error, this.services.log);
      }
    }
  }

  private async lines(choices: Choices): Promise<Line<Values>[]> {
    const { custom, dataset, output } = this.form;
    const { values } = choices;
    const head = await this.head(values);
    const [first, hidden] = [this.form.first, this.form.hidden].map((names = []) =>
      typeof names === "function" ? names(values) : names,
    );
    const given = ["force", ...(dataset ? ["data", "config", "split"] : []), ...(output ? ["out"] : []), ...hidden];
    const chosen = choices.names.filter((name) => !given.includes(name));
    // What was chosen earlier still acts, so it stands where it is seen.
    const leading = [...new Set([...first, ...chosen])].flatMap(
      (name) => this.fields.find((field) => field.name === name) ?? [],
    );
    const others = this.fields.filter((field) => !leading.includes(field) && !given.includes(field.name));
    const lineOf = (field: Field): Line<Values> => {
      const { label = field.label, show } = custom?.[field.name] ?? {};
      const shown = show?.(values) ?? showValue(field, values[field.name]);
      return { label, description: withoutIcons(shown), change: () => this.ask(field.name, values) };
    };
    const reset = { label: "$(discard) Forget These Choices", change: () => choices.reset().then(() => ({})) };
    return [
      ...head,
      separator("options"),
      ...leading.map(lineOf),
      separator("more options"),
      ...others.map(lineOf),
      ...(chosen.length > 0 ? [separator(""), reset] : []),
    ];
  }

  /** A remembered choice that spoils the head must not keep the user from the list in which it can be changed. */
  private async head(values: Values): Promise<Line<Values>[]> {
    const start = { label: `$(play) ${this.form.start}` };
    try {
      return (await this.form.head?.(start, values)) ?? [start];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return [{ ...start, detail: `$(warning) ${withoutIcons(error.problem.message)}` }];
    }
  }

  private async changeOf({ option, value }: SetOption, values: Values): Promise<Values> {
    return value === undefined ? this.ask(option, values) : { [option]: value };
  }

  private async ask(name: string, values: Values): Promise<Values> {
    const usual = async (wanted: string): Promise<Values> => {
      const field = this.fields.find((candidate) => candidate.name === wanted);
      return field ? { [wanted]: await askValue(this.services, field, values) } : {};
    };
    return this.form.custom?.[name]?.ask?.(values, usual) ?? usual(name);
  }
}
