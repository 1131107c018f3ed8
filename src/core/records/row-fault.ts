import { type Json, kindOf } from "../../json/value";

/** Why a row is not of its dataset's shape. It is no `Error`: a stack trace for each bad row would be slow. */
export class RowFault {
  constructor(
    readonly path: string,
    readonly message: string,
    readonly fix: string,
  ) {}
}

export function wrongKind(path: string, value: Json | undefined, expected: string): RowFault {
  const name = path === "" ? "The row" : `"${path}"`;
  return value === undefined
    ? new RowFault(path, `${name} is missing.`, `Add it as ${expected}, or drop the row.`)
    : new RowFault(path, `${name} is ${kindOf(value)}, not ${expected}.`, `Make it ${expected}, or drop the row.`);
}
