// Errors lose their class between threads, so they cross as messages.
import { InputError, messageOf } from "../contracts/errors";
import type { FromJob } from "../contracts/process";
import { asInputError } from "../io/system-errors";

export type Failure = FromJob & { type: "refused" | "failed" };

export function toFailure(error: unknown): Failure {
  const problem = asInputError(error)?.problem;
  if (problem) return { type: "refused", problem };
  return { type: "failed", message: messageOf(error), stack: error instanceof Error ? error.stack : undefined };
}

export function fromFailure(failure: Failure): Error {
  if (failure.type === "refused") return new InputError(failure.problem);
  return Object.assign(new Error(failure.message), { stack: failure.stack });
}
