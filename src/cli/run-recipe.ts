// `tokenloom run RECIPE`. A flag beats the recipe, which beats the job's defaults.
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Command } from "commander";
import { isRemote } from "../contracts/address";
import { InputError } from "../contracts/errors";
import type { Job, OptionMeta } from "../contracts/job";
import { jobs } from "../contracts/jobs";
import { metaOf } from "../contracts/parse-options";
import type { Project } from "../contracts/project";
import { PROJECT_FILE, resolveTokenizer } from "../project/paths";
import { JobProcess } from "../runner/process";
import { addFlags, type CliOptions, optionsOf } from "./flags";
import { invoke } from "./invoke";
import { spreadLists } from "./lists";
import { print, printable } from "./terminal";

interface RunFlags {
  project?: string;
  progress?: boolean;
}

export function addRunCommand(program: Command, finish: (exitCode: number) => void): void {
  program
    .command("run")
    .description(`Run a recipe of ${PROJECT_FILE}. The job's own flags may follow its name, and beat the recipe.`)
    .argument("[RECIPE]", "The recipe's name. Without one, the recipes are listed.")
    .argument("[FLAGS...]", "Flags of the recipe's job, such as --force or --json.")
    .option("--project <FILE>", `The project file; by default the nearest ${PROJECT_FILE} from here upwards.`)
    .option("--progress", "Draw the progress bar even when standard error is no terminal.")
    .allowUnknownOption()
    .action(async (name: string | undefined, args: string[], flags: RunFlags) => finish(await run(name, args, flags)));
}

async function run(name: string | undefined, args: string[], flags: RunFlags): Promise<number> {
  const { file, recipes } = await openProject(flags.project);
  if (name === undefined || (name === "--json" && args.length === 0)) {
    const lines = Object.entries(recipes).map(([key, { job }]) => `${printable(key)}\t${printable(job)}\n`);
    await print(name ? `${JSON.stringify(recipes)}\n` : lines.join(""));
    return 0;
  }
  if (!Object.hasOwn(recipes, name)) {
    const known = Object.keys(recipes).join(", ");
    const fix = known ? `Name one of these first, and flags after it: ${known}.` : 'Add one under "recipes".';
    throw new InputError({ code: "unknown-recipe", message: `There is no recipe "${name}".`, fix, at: { file } });
  }
  const { job: jobName, ...stored } = recipes[name];
  const at = { file, path: `recipes.${name}` };
  const job = jobs.find((candidate: Job) => candidate.name === jobName);
  if (!job) {
    const fix = `The jobs are ${jobs.map((known: Job) => known.name).join(", ")}.`;
    throw new InputError({ code: "bad-project", message: `There is no job "${jobName}".`, fix, at });
  }
  const command = addFlags(new Command(`tokenloom run ${name}`).exitOverride(), job);
  const hasData = job.positional !== undefined && job.positional in stored;
  command.parse(spreadLists(command, args, { hasData }), { from: "user" });
  const typed = withPathsFromHere(optionsOf(command, job), job);
  if (flags.progress) process.stderr.isTTY = true;
  const child = new JobProcess({ cwd: dirname(file), stdin: true });
  try {
    return await invoke(job, { ...stored, ...typed }, child);
  } catch (error) {
    const isOfOptions = error instanceof InputError && error.problem.code === "bad-option" && !error.problem.at.file;
    throw isOfOptions ? new InputError({ ...error.problem, at }) : error;
  } finally {
    await child.kill();
  }
}

async function openProject(named: string | undefined): Promise<{ file: string; recipes: Project["recipes"] }> {
  const { findProjectFile, parseProject, readProjectText } = await import("../project/read");
  const file = named === undefined ? findProjectFile(process.cwd()) : resolve(named);
  if (!file || !existsSync(file)) {
    const message = named
      ? "The project file does not exist."
      : `There is no ${PROJECT_FILE} in this folder or above it.`;
    const fix = "Save a recipe from the editor, or name the file with --project.";
    throw new InputError({ code: "no-project", message, fix, at: { file: named ?? "" } });
  }
  return { file, recipes: parseProject(await readProjectText(file), file).recipes };
}

/** The job runs in the project's folder, but a path that the user typed counts from where the user is. */
function withPathsFromHere(options: CliOptions, job: Job): CliOptions {
  const fromHere = (value: unknown, holds: OptionMeta["holds"]): unknown => {
    if (Array.isArray(value)) return value.map((item) => fromHere(item, holds));
    if (!holds || typeof value !== "string" || value === "-" || isRemote(value)) return value;
    if (holds === "tokenizer") return resolveTokenizer(value, process.cwd());
    // A bare word may be the name of a dataset that the job fetches.
    return holds === "data" && !existsSync(value) && /^[\w-]+$/.test(value) ? value : resolve(value);
  };
  const entries = Object.entries(options);
  return Object.fromEntries(
    entries.map(([name, value]) => [name, fromHere(value, metaOf(job.options.shape[name]).holds)]),
  );
}
