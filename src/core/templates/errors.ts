/** What Python would raise, under its class's name and with its message. */
export class TemplateError extends Error {
  /** The template's line, from 1. */
  line?: number;

  constructor(
    readonly kind: string,
    message: string,
    line?: number,
  ) {
    super(message);
    this.line = line;
  }
}

/** Jinja that Python renders and we do not. It is refused by name, never rendered differently. */
export const UNSUPPORTED = "Unsupported";
/** A rendering that went past its budget of time or memory. */
export const RUNAWAY = "Runaway";
export const SYNTAX = "TemplateSyntaxError";

export function raise(kind: string, message: string, line?: number): never {
  throw new TemplateError(kind, message, line);
}

export function typeError(message: string): never {
  return raise("TypeError", message);
}

export function unsupported(feature: string, line?: number): never {
  return raise(UNSUPPORTED, `Tokenloom cannot render ${feature}`, line);
}

/** Whether an error is about the rows given, so that other rows may still render. */
export function isRowError(error: unknown): error is TemplateError {
  return error instanceof TemplateError && error.kind !== RUNAWAY && error.kind !== SYNTAX;
}

/** For a rendering of our own making, which the template may refuse. */
export function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch (error) {
    if (isRowError(error)) return undefined;
    throw error;
  }
}
