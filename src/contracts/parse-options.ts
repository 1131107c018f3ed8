import type { z } from "zod";
import { refuseOption } from "./errors";
import type { Job, JobOptions, OptionMeta } from "./job";

const PLACEHOLDERS = { data: "DATA", tokenizer: "SOURCE", file: "FILE", folder: "DIR", path: "PATH" };

/** An option's flag, without its dashes. */
export function flagOf(name: string, schema: z.ZodType | undefined): string {
  return metaOf(schema).flag ?? name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** A description says what its option does when true. This is the help of the option's `--no-` flag. */
export const negated = (description: string): string => `Do not ${description[0].toLowerCase()}${description.slice(1)}`;

/** An option's schema and those inside its `.optional()` and `.default()`, from the outside in. */
export function layersOf(schema: z.ZodType | undefined): z.ZodType[] {
  return schema ? [schema, ...layersOf((schema.def as { innerType?: z.ZodType }).innerType)] : [];
}

export function defaultOf(schema: z.ZodType | undefined): unknown {
  return (layersOf(schema).find((layer) => layer.def.type === "default") as z.ZodDefault | undefined)?.def.defaultValue;
}

export function metaOf(schema: z.ZodType | undefined): OptionMeta {
  const meta: OptionMeta = Object.assign(
    {},
    ...layersOf(schema)
      .reverse()
      .map((layer) => layer.meta()),
  );
  return { value: meta.holds && PLACEHOLDERS[meta.holds], ...meta };
}

/** Checks a job's options and fills in their defaults. An error names an option by its flag, or else by its key. */
export function parseOptions<J extends Job>(job: J, input: unknown, { byFlag = true } = {}): JobOptions<J> {
  const fix = byFlag ? `Run "tokenloom ${job.name} --help" for the options.` : undefined;
  const unknown = Object.entries(input ?? {}).find(
    ([name, value]) => value !== undefined && !(name in job.options.shape),
  );
  if (unknown) refuseOption(`${job.name} has no option "${unknown[0]}".`, fix);
  // To compile a parser takes far longer than one parse.
  const parsed = job.options.safeParse(input, { reportInput: true, jitless: true });
  if (parsed.success) return parsed.data as JobOptions<J>;
  const causes = parsed.error.issues.map(({ path, message, input: value }) => {
    if (path.length === 0) return message;
    const name = String(path[0]);
    const schema = job.options.shape[name];
    const flag = name === job.positional ? (metaOf(schema).value ?? name) : `--${flagOf(name, schema)}`;
    const label = byFlag ? flag : name;
    return value === undefined ? `${label} is missing.` : `${label} cannot be ${JSON.stringify(value)} (${message}).`;
  });
  return refuseOption(causes.join(" "), fix);
}
