// A job's flags, from the schema of its options.
import { type Command, InvalidArgumentError, Option } from "commander";
import type { z } from "zod";
import type { Job } from "../contracts/job";
import { defaultOf, flagOf, layersOf, metaOf, negated } from "../contracts/parse-options";
import { ListOption } from "./lists";

/** A job's options, and those that the CLI handles itself. */
export type CliOptions = Record<string, unknown> & { json?: boolean; shard?: string };

const coreOf = (schema: z.ZodType): z.ZodType => layersOf(schema).at(-1) ?? schema;

/** Flags that the CLI handles itself. */
function extraFlags(job: Job): Option[] {
  const extras = [new Option("--json", "Print JSON, and nothing else, on standard output.")];
  if (job.shardable) {
    extras.push(new Option("--shard <I/N>", "Do only part I of N (I from 0), and write it to --out for merge."));
  }
  return extras;
}

/** Scripts may pass these to every command. A job that has no use for one ignores it. */
const EVERYWHERE = { seed: "--seed <N>", workers: "--workers <N>", cache: "--no-cache", force: "--force" };

export function addFlags(command: Command, job: Job): Command {
  for (const [name, schema] of Object.entries<z.ZodType>(job.options.shape)) {
    if (name !== job.positional) {
      command.addOption(optionOf(name, schema));
      continue;
    }
    const { value = name.toUpperCase(), description } = metaOf(schema);
    command.argument(`[${value}${coreOf(schema).def.type === "array" ? "..." : ""}]`, description);
  }
  for (const option of extraFlags(job)) command.addOption(option);
  for (const [name, flags] of Object.entries(EVERYWHERE)) {
    if (!command.options.some((option) => option.attributeName() === name))
      command.addOption(new Option(flags).hideHelp());
  }
  return command;
}

export function optionOf(name: string, schema: z.ZodType): Option {
  const flag = flagOf(name, schema);
  const { value, description = "" } = metaOf(schema);
  const core = coreOf(schema);
  const preset = defaultOf(schema);
  if (core.def.type === "boolean") {
    const option =
      preset === true ? new Option(`--no-${flag}`, negated(description)) : new Option(`--${flag}`, description);
    // `--no-template` is an option of its own, which commander would take for the opposite of `--template FILE`.
    option.negate = preset === true;
    return option;
  }
  const item = core.def.type === "array" ? coreOf((core as z.ZodArray<z.ZodType>).element) : core;
  const choices = item.def.type === "enum" ? (item as z.ZodEnum).options : undefined;
  const placeholder =
    value ?? (choices && choices.length <= 6 ? choices.join("|") : item.def.type === "number" ? "N" : "TEXT");
  const repeats = core.def.type === "array" || core.def.type === "record";
  const shown = preset === undefined || typeof preset === "object" ? "" : ` Default: ${JSON.stringify(preset)}.`;
  const flags = `--${flag} <${placeholder}>`;
  const option = repeats
    ? new ListOption(flags, `${description}${shown} Takes one or more.`)
    : new Option(flags, description + shown);
  if (option instanceof ListOption) {
    if (item.def.type === "number") option.accepts = (word) => word.trim() !== "" && !Number.isNaN(Number(word));
    else if (choices) option.accepts = (word) => choices.includes(word);
    else if (core.def.type === "record") option.accepts = (word) => /^\w[\w.]*=/.test(word);
  }
  return option.argParser((text, earlier: unknown) => {
    if (core.def.type === "record") return { ...(earlier as object), ...pairOf(text, placeholder) };
    const parsed = item.def.type === "number" ? numberOf(text) : text;
    return repeats ? [...((earlier as unknown[]) ?? []), parsed] : parsed;
  });
}

function numberOf(text: string): number {
  const number = Number(text.replaceAll("_", ""));
  if (text.trim() === "" || Number.isNaN(number)) throw new InvalidArgumentError("It must be a number.");
  return number;
}

function pairOf(text: string, form: string): Record<string, string> {
  const equals = text.indexOf("=");
  if (equals < 1) throw new InvalidArgumentError(`It must have the form ${form}.`);
  return { [text.slice(0, equals)]: text.slice(equals + 1) };
}

/** Only what the user typed, so that these can be laid over a recipe's options. */
export function optionsOf(command: Command, job: Job): CliOptions {
  const options: CliOptions = {};
  const take = (name: string, option: Option): void => {
    const key = option.attributeName();
    if (command.getOptionValueSource(key) === "cli") options[name] = command.getOptionValue(key);
  };
  for (const [name, schema] of Object.entries<z.ZodType>(job.options.shape)) {
    if (name !== job.positional) take(name, optionOf(name, schema));
    else if (command.args.length > 0) options[name] = command.processedArgs[0];
  }
  for (const option of extraFlags(job)) take(option.attributeName(), option);
  return options;
}
