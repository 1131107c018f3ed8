import type { z } from "zod";

/** What `.meta()` may say of an option, beside its description. */
export interface OptionMeta {
  description?: string;
  /** The flag, where it is not the option's name in kebab case: `stop-token` for `stopTokens`. */
  flag?: string;
  /** For a value that names a file or a folder. Data may also be an address, and a tokenizer a Hub id. */
  holds?: "data" | "tokenizer" | "file" | "folder" | "path";
  /** The value's name in the help, where `holds` or its type does not give it: `TOKEN`. */
  value?: string;
  /** It imitates another program's command line, so the editor and agents are not offered it. */
  terminalOnly?: boolean;
}

/** A job is declared once. The CLI's flags, the tasks, the recipes' schema and the reference follow from it. */
export interface Job<
  Name extends string = string,
  Options extends z.ZodObject = z.ZodObject,
  Result = unknown,
  Line = unknown,
> {
  /** The CLI's command, and the job's key in `src/worker/registry.ts`. */
  name: Name;
  summary: string;
  /** The option that the CLI takes with no flag. */
  positional?: string;
  /** The type of the lines that the job emits, where `--json` prints those in place of its result. */
  emitsLines?: z.ZodType<Line>;
  /** Whether `--shard I/N` and `merge` can do it. Its file then also exports `sharded`, and it has `out` and `force`. */
  shardable?: boolean;
  options: Options;
  result: z.ZodType<Result>;
}

export function defineJob<const Name extends string, Options extends z.ZodObject, Result, Line>(
  job: Job<Name, Options, Result, Line>,
): Job<Name, Options, Result, Line> {
  return job;
}

/** Options as a caller gives them. */
export type JobInput<J extends Job> = z.input<J["options"]>;
/** Options with their defaults filled in. */
export type JobOptions<J extends Job> = z.output<J["options"]>;
export type JobResult<J extends Job> = z.output<J["result"]>;

export interface Progress {
  /** What is being done, for people: "Counting words". */
  phase: string;
  done: number;
  total?: number;
  unit: "bytes" | "rows" | "steps";
}

/** What long-running core code takes from its caller. */
export interface Control {
  signal: AbortSignal;
  /** Cheap: call it as often as is convenient. */
  progress(progress: Progress): void;
}
