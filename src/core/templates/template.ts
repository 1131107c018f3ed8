import { endBudget, startBudget, TIME_LIMIT_IN_MS } from "./budget";
import { RUNAWAY, SYNTAX, TemplateError } from "./errors";
import { globalsAt } from "./globals";
import { parseTemplate } from "./parse";
import { type Run, Scope, SlotTable, type Watcher } from "./scope";
import { compileScoped, type Execute } from "./statements";
import { undefinedName, type Value } from "./values";

export interface Rendering extends Pick<Run, "turns" | "generated"> {
  text: string;
}

export interface Template {
  hasGenerationBlocks: boolean;
  /** Whether the template reads or sets a variable of this name. */
  mentions(name: string): boolean;
  /** `variable` gives the value of a name, or `undefined`. Throws `TemplateError`. */
  render(variable: (name: string) => Value | undefined): Rendering;
  /** The same template, compiled again so that `watcher` sees all that it computes. */
  watchedBy(watcher: Watcher): Template;
}

export interface TemplateOptions {
  watcher?: Watcher;
  /** The clock of `strftime_now`. */
  now?: () => Date;
  timeLimitInMs?: number;
}

/** Compiles Jinja as transformers' sandbox reads it. Throws `TemplateError`. */
export function compileTemplate(source: string, options: TemplateOptions = {}): Template {
  const { now = () => new Date(), timeLimitInMs = TIME_LIMIT_IN_MS } = options;
  const table = new SlotTable();
  table.watcher = options.watcher;
  const scope = new Scope(table);
  let execute: Execute;
  try {
    startBudget(timeLimitInMs);
    execute = compileScoped(parseTemplate(source), scope);
  } catch (error) {
    throw error instanceof RangeError
      ? new TemplateError(SYNTAX, "the template is nested too deeply", scope.line)
      : error;
  } finally {
    endBudget();
  }
  for (const finish of table.afterCompiling) finish();
  const globals = globalsAt(now);
  const inputs = [...table.inputs].map(([name, slot]) => ({
    name,
    slot,
    fallback: globals.get(name) ?? undefinedName(name),
  }));
  const blank: Value[] = Array.from({ length: table.size }, () => null);
  return {
    hasGenerationBlocks: table.hasGeneration,
    mentions: (name) => table.inputs.has(name),
    watchedBy: (watcher) => compileTemplate(source, { ...options, watcher }),
    render(variable) {
      const run: Run = {
        output: "",
        line: 1,
        capturedAt: -1,
        callDepth: 0,
        indexed: undefined,
        turns: [],
        generated: [],
      };
      const slots = blank.slice();
      for (const { name, slot, fallback } of inputs) {
        const value = variable(name);
        slots[slot] = value === undefined ? fallback : value;
      }
      startBudget(timeLimitInMs);
      try {
        execute({ slots, parent: undefined, run });
      } catch (error) {
        // The stack or a string reached V8's own limit before ours.
        const known =
          error instanceof RangeError ? new TemplateError(RUNAWAY, "it made a value too large or too deep") : error;
        if (known instanceof TemplateError) known.line ??= run.line;
        throw known;
      } finally {
        endBudget();
      }
      return { text: run.output, turns: run.turns, generated: run.generated };
    },
  };
}
