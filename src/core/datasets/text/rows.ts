import { isUtf8 } from "node:buffer";
import type { ProblemCode } from "../../../contracts/problem-codes";
import { JsonSyntaxError, parseJson } from "../../../json/parse";
import type { Row } from "../dataset";

const USUAL_FAULTS: [RegExp, string][] = [
  [/^[[\s]*\{\s*'/, "It looks like a Python dict: write it with json.dumps, not str or print."],
  [/^\s*(```|\/\/|#)/, "JSON has no comments and no Markdown fences: remove the line."],
  [/,\s*[\]}]\s*\}?\s*$/, "Remove the comma after the last item."],
];

export function brokenRow(at: Row["at"], code: ProblemCode, message: string, fix: string, path?: string): Row {
  return { at, problem: { code, severity: "error", message, fix, at: path === undefined ? at : { ...at, path } } };
}

/** Gives the row that `parse` makes of the text of `bytes`, which must be UTF-8 unless that is known already. */
export function decodeRow(bytes: Buffer, isKnownUtf8: boolean, at: Row["at"], parse: (text: string) => Row): Row {
  if (isKnownUtf8 || isUtf8(bytes)) return parse(bytes.toString());
  return brokenRow(at, "invalid-encoding", "The row holds bytes that are not UTF-8.", "Save the file as UTF-8.");
}

export function jsonRow(text: string, at: Row["at"]): Row {
  try {
    return { at, value: parseJson(text) };
  } catch (error) {
    if (!(error instanceof JsonSyntaxError)) throw error;
    const lines = text.slice(0, error.offset).split("\n");
    const where = `column ${lines[lines.length - 1].length + 1}${lines.length > 1 ? ` of its line ${lines.length}` : ""}`;
    const fix = USUAL_FAULTS.find(([pattern]) => pattern.test(text))?.[1] ?? "Mend the row or remove it.";
    return brokenRow(at, "invalid-json", `The row is not valid JSON: ${error.reason} at ${where}.`, fix);
  }
}
