import type { EncodeFailure, RowNote } from "../encode/encoder";

/** Ends the encoding of one row. It is no `Error`, since a stack trace for each row is slow. */
export class RowFailure {
  constructor(readonly failure: EncodeFailure) {}
}

/** The trainer raises at this row. `cause` is a sentence, and `path` a place in the row, such as `messages[2]`. */
export function crash(cause: string, fix: string, path?: string): never {
  throw new RowFailure({ problem: { code: "trainer-crash", severity: "error", message: cause, fix }, path });
}

/** The trainer does something with this row that the profile cannot follow. */
export function refuse(message: string, fix?: string, path?: string): never {
  throw new RowFailure({ problem: { code: "trainer-row-unfollowed", severity: "error", message, fix }, path });
}

/** Why the trainer leaves a row out and goes on. */
export function dropped(message: string, fix?: string): RowNote {
  return { code: "trainer-drops-row", severity: "warning", message, fix };
}
