// A template's errors in the user's terms.
import { InputError } from "../../contracts/errors";
import { isRowError, RUNAWAY, TemplateError, UNSUPPORTED } from "../templates/errors";
import { compileTemplate, type Template, type TemplateOptions } from "../templates/template";
import type { EncodeFailure } from "./encoder";
import type { TemplateSource } from "./spec";

function fatal(error: TemplateError, { file, isWholeFile }: TemplateSource): InputError {
  const line = error.line !== undefined && !isWholeFile ? ` (line ${error.line} of the template)` : "";
  const at = isWholeFile && error.line !== undefined ? { file, line: error.line } : { file };
  if (error.kind === RUNAWAY) {
    const message = `The chat template was stopped: ${error.message}${line}.`;
    return new InputError({
      code: "template-runaway",
      message,
      fix: "Look for a loop or a macro that does not end.",
      at,
    });
  }
  if (error.kind === UNSUPPORTED) {
    const fix = "Write that part of the template another way.";
    return new InputError({ code: "template-unsupported", message: `${error.message}${line}.`, fix, at });
  }
  const message = `The chat template is not valid Jinja${line}: ${error.message.replace(/\.$/, "")}.`;
  return new InputError({ code: "template-syntax", message, at });
}

/** Throws `InputError`. */
export function compileSource(source: TemplateSource, options?: TemplateOptions): Template {
  try {
    return compileTemplate(source.source, options);
  } catch (error) {
    throw error instanceof TemplateError ? fatal(error, source) : error;
  }
}

/** As in transformers, a row with tools takes the second if there is one, and any other row the first. */
export const USED_TEMPLATES = ["default", "tool_use"];

/** In the order of `USED_TEMPLATES`, with nothing for one that is missing. */
export function compileUsed(
  templates: TemplateSource[],
  nowInMs: number,
): ({ source: TemplateSource; template: Template } | undefined)[] {
  return USED_TEMPLATES.map((name) => {
    const source = templates.find((template) => template.name === name);
    return source && { source, template: compileSource(source, { now: () => new Date(nowInMs) }) };
  });
}

/** What a rendering threw, as one row's problem. Throws what is no fault of the row. */
export function failureOf(error: unknown, source: TemplateSource): EncodeFailure {
  if (!isRowError(error)) throw error instanceof TemplateError ? fatal(error, source) : error;
  const { kind, line, message } = error;
  const verb =
    kind === "TemplateError" ? "refuses this row" : kind === UNSUPPORTED ? "was not rendered" : `raises ${kind}`;
  return {
    problem: {
      code: "template-error",
      severity: "error",
      message: `The chat template ${verb}${line === undefined ? "" : ` at its line ${line}`}: ${message.replace(/(?<![.!?])$/, ".")}`,
      fix: "Change the row to what the template expects, or choose another template.",
    },
    templateAt: source.isWholeFile && line !== undefined ? { file: source.file, line } : undefined,
  };
}
