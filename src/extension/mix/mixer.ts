// Answers the mixer: it measures the sources once, keeps what the user sets, and writes the mix.
import { dirname, join } from "node:path";
import { CancelledError, InputError } from "../../contracts/errors";
import type { JobInput } from "../../contracts/job";
import { type MixSource, mixJob } from "../../contracts/mix";
import { FIRST_SETTINGS, type MixerSettings, type MixerSupply } from "../../contracts/mixer-view";
import { optionLabel } from "../../contracts/option-labels";
import type { Action, Problem } from "../../contracts/problem";
import type { DatasetRef } from "../../contracts/project";
import { formatCount } from "../../contracts/wording";
import { besideData } from "../choose-output";
import type { DatasetOptions } from "../datasets/datasets";
import { configOf, keyOf, labelOf, modelLabel } from "../datasets/ref";
import { saveEdits } from "../files";
import { offerNext } from "../notify";
import type { Choices } from "../options/choices";
import { choicesOf } from "../options/choices-of";
import { type Form, runWithOptions } from "../options/list";
import type { Services } from "../services";

type MixInput = JobInput<typeof mixJob> & Partial<MixerSettings>;
type Counted = DatasetOptions & Pick<MixSource, "where">;

const ON_THE_PAGE = ["by", "budget", "maxRepeats", "weight", "sequencesPerStep", "epochs"] as const;
const NO_SETTINGS = { ...FIRST_SETTINGS, budget: undefined, weight: undefined };

export class Mixer {
  /** Each source with the options that its report was counted with. The first one's model serves them all. */
  constructor(
    private readonly services: Services,
    private readonly sources: Counted[],
  ) {}

  async measure(signal: AbortSignal): Promise<MixerSupply> {
    const config = this.sources.find(({ data }) => configOf({ data }));
    if (config) {
      const message = `${labelOf(config)} is a trainer's config, and only datasets can be mixed.`;
      throw new InputError({ code: "bad-option", message, fix: "Select its datasets in the Trainer Configs view." });
    }
    const choices = await this.choices();
    const options = choices.values as MixInput;
    const warnings: Problem[] = [];
    const result = await this.services.jobs.run(
      mixJob,
      { ...options, ...NO_SETTINGS, out: this.usualOutput, dryRun: true },
      { title: "Measuring the sources of the mix", quiet: true, signal, onWarning: (it) => warnings.push(it) },
    );
    const { by, budget, maxRepeats, weight, sequencesPerStep, epochs } = options as MixerSettings;
    const hidden: string[] = [...ON_THE_PAGE, "out"];
    return {
      sources: result.sources,
      model: modelLabel(options),
      maxLength: result.trainer ? (result.trainer.max_length ?? undefined) : options.maxLength,
      isPacked: options.pack === true,
      chosen: choices.names.filter((name) => !hidden.includes(name)).map(optionLabel),
      warnings: warnings.filter(({ severity }) => severity !== "info"),
      settings: { by, budget, maxRepeats, weight, sequencesPerStep, epochs },
    };
  }

  async keep(settings: MixerSettings): Promise<void> {
    await (await this.choices()).change({ ...NO_SETTINGS, ...settings });
  }

  /** Tells whether an option has changed. The list keeps a choice even when it is dismissed. */
  async changeOptions(action?: Action): Promise<boolean> {
    const state = async (): Promise<string> => JSON.stringify((await this.choices()).values);
    const before = await state();
    // The output is asked for when the mix is written.
    const extra = { out: mixJob.options.shape.out.optional() };
    const form = { ...this.form, extra, start: "Apply", run: async () => {} };
    await runWithOptions<typeof mixJob, MixInput>(
      this.services,
      form,
      action?.kind === "set-option" ? action : undefined,
    ).catch((error) => error instanceof CancelledError || Promise.reject(error));
    return before !== (await state());
  }

  write(settings: MixerSettings): Promise<void> {
    return runWithOptions<typeof mixJob, MixInput>(this.services, {
      ...this.form,
      start: "Write Mix",
      startsAtOnce: true,
      preset: { ...NO_SETTINGS, ...settings },
      output: ({ out }) => ({ suggested: out ?? this.usualOutput }),
      run: (options) => this.run(options),
    });
  }

  private async run(options: MixInput): Promise<void> {
    const { jobs, datasets, projects } = this.services;
    for (const { data } of this.sources) await saveEdits(data);
    const result = await jobs.run(mixJob, options, { title: "Writing the mix" });
    const written: DatasetRef = { data: result.path ?? options.out };
    await datasets.carry(this.sources[0], written, { keepsMap: false });
    const apart = result.validation ? `, and set ${formatCount(result.validation.num_rows, "row")} apart` : "";
    const size = `${formatCount(result.num_rows, "row")} of ${formatCount(result.total_tokens, "token")}`;
    offerNext(`Wrote ${size} to ${labelOf(written)}${apart}.`, [
      { title: "Browse Rows", command: "tokenloom.browseRows", args: [written] },
      { title: "Statistics", command: "tokenloom.computeStatistics", args: [written] },
      { title: "Plan a Run…", command: "tokenloom.planRun", args: [written] },
    ]);
    // In a recipe a weight stands beside its source, where it stays right when another source is added.
    const data = this.mixSources.map((source, index) => ({ ...source, weight: options.weight?.[index] }));
    await projects.saveRecipe(mixJob, { ...options, data, weight: undefined });
  }

  private get usualOutput(): string {
    return join(dirname(besideData(this.sources[0].data, "")), "mix.jsonl");
  }

  private get mixSources(): MixSource[] {
    return this.sources.map(({ data, config, split, map, where }) => ({ data, config, split, map, where }));
  }

  private get form(): Omit<Form<typeof mixJob, MixInput>, "start" | "run"> {
    const { data, config, split, ofConfig, map, where, ...model } = this.sources[0];
    return {
      job: mixJob,
      title: `Mix of ${formatCount(this.sources.length, "dataset")}`,
      subject: this.sources.map(keyOf).join(),
      defaults: { ...model, ...FIRST_SETTINGS, data: this.mixSources },
      first: ["drop", "fix", "against", "validation", "where", "maxLength", "pack"],
      hidden: [...ON_THE_PAGE, "data", "config", "split", "map", "out", "dryRun"],
    };
  }

  private choices(): Promise<Choices> {
    return choicesOf(this.services, this.form);
  }
}
