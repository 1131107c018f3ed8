// The commands, and the exit code of each way that they can end.

import { Command, CommanderError } from "commander";
import { version } from "../../package.json";
import { CancelledError, InputError } from "../contracts/errors";
import { jobs } from "../contracts/jobs";
import type { JobProcess } from "../runner/process";
import { describeWithFlags } from "./describe";
import { addFlags, optionsOf } from "./flags";
import { invoke } from "./invoke";
import { spreadLists } from "./lists";
import { addRunCommand } from "./run-recipe";
import { isClosedPipe, printable } from "./terminal";

const EXIT = { badInput: 2, bug: 70, cancelled: 130 };

export async function runProgram(args: string[], child: JobProcess): Promise<number> {
  let exitCode = 0;
  const finish = (code: number): void => {
    exitCode = code;
  };
  const program = new Command("tokenloom")
    .description("See exactly what a language model will see, before a GPU hour is spent.")
    .version(version)
    .exitOverride();
  // Making every job's flags would slow each start.
  const named = jobs.filter(({ name }) => name === args[0]);
  for (const job of named.length > 0 ? named : jobs) {
    const command = program.command(job.name).description(job.summary);
    addFlags(command, job).action(async () => finish(await invoke(job, optionsOf(command, job), child)));
  }
  addRunCommand(program, finish);
  program
    .command("mcp")
    .description("Serve the jobs to a coding agent, by the Model Context Protocol on standard input and output.")
    .action(async () => (await import("../mcp/server")).serve());
  try {
    const [name, ...flags] = args;
    const command = program.commands.find((candidate) => candidate.name() === name);
    await program.parseAsync(command ? [name, ...spreadLists(command, flags)] : args, { from: "user" });
    return exitCode;
  } catch (error) {
    return report(error);
  }
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.badInput;
  if (error instanceof CancelledError) return EXIT.cancelled;
  if (isClosedPipe(error)) return 0;
  if (error instanceof InputError) {
    console.error(`error: ${printable(describeWithFlags(error.problem))}`);
    return EXIT.badInput;
  }
  console.error("Tokenloom failed in a way that it should not. Please report this:\n", error);
  return EXIT.bug;
}
