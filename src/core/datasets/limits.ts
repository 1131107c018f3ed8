import { InputError } from "../../contracts/errors";
import type { Position } from "../../contracts/problem";

export const CHUNK_SIZE_IN_BYTES = 2 << 20;
export const MAX_ROW_SIZE_IN_BYTES = 128 << 20;

export function rowTooLarge(at: Position, cause: string): InputError {
  return new InputError({
    code: "row-too-large",
    message: `A row is over the limit of ${MAX_ROW_SIZE_IN_BYTES >> 20} MB. ${cause}`,
    fix: "Mend the row, or split it into several.",
    at,
  });
}
