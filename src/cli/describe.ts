// Problems in the terminal's words: an action becomes the flag or the command that carries it out.
import type { z } from "zod";
import { describeProblem } from "../contracts/errors";
import { jobs } from "../contracts/jobs";
import { defaultOf, flagOf, layersOf } from "../contracts/parse-options";
import { type Action, type Problem, problem } from "../contracts/problem";

/** Users' text stays one word of a shell's command. */
const quoted = (text: string): string => (/^[\w.,:=/@+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

function flagsFor(option: string, value: unknown): string {
  const schema = jobs
    .map((job): z.ZodType | undefined => (job.options.shape as z.ZodRawShape)[option] as z.ZodType)
    .find(Boolean);
  const flag = flagOf(option, schema);
  // Only a switch that is on by default has a `--no-` flag.
  if (value === false) return defaultOf(schema) === true ? `--no-${flag}` : `without --${flag}`;
  if (value === undefined || layersOf(schema).at(-1)?.def.type === "boolean") return `--${flag}`;
  const isMapping = typeof value === "object" && value !== null && !Array.isArray(value);
  const words = isMapping ? Object.entries(value).map((pair) => pair.join("=")) : [value].flat().map(String);
  return words.map((word) => `--${flag} ${quoted(word)}`).join(" ");
}

function wordsFor(action: Action): string {
  switch (action.kind) {
    case "set-option":
      return flagsFor(action.option, action.value);
    case "replace":
      return "--force";
    case "run-job":
      return [
        `tokenloom ${action.job}`,
        ...Object.entries(action.options ?? {}).map((entry) => flagsFor(...entry)),
      ].join(" ");
    case "set-secret":
      return action.secret === "hub-token" ? "HF_TOKEN" : "TOKENLOOM_API_KEY";
  }
}

/** "Raise the maximum length (--max-length)." */
export function fixWithFlags({ fix, action }: Pick<Problem, "fix" | "action">): string | undefined {
  if (!action) return fix;
  const words = wordsFor(action);
  return fix?.includes(words) ? fix : fix ? `${fix.replace(/\.$/, "")} (${words}).` : `Try ${words}.`;
}

export const describeWithFlags = (found: Problem): string => describeProblem({ ...found, fix: fixWithFlags(found) });

/** For `JSON.stringify`: the fix of each problem in a result names its flag, as the text form does. */
export function wordingActions(_: string, value: unknown): unknown {
  const parsed = typeof value === "object" && value && "action" in value ? problem.safeParse(value) : undefined;
  return parsed?.success ? { ...(value as Problem), fix: fixWithFlags(parsed.data) } : value;
}
