import { InputError } from "../../contracts/errors";
import type { Problem } from "../../contracts/problem";
import type { Encoded, EncodeOptions, Encoder } from "../../core/encode/encoder";
import { toRecord } from "../../core/records/read";
import { type Example, examplesOf } from "../../core/records/record";
import { detectShape } from "../../core/records/shape";
import { JsonSyntaxError, parseJson } from "../../json/parse";

export type EncodedLine =
  | { sides: { example: Example; encoded: Encoded }[]; mends: string[] }
  | { problem: Problem; templateAt?: { file: string; line: number } };

const NOWHERE = { file: "" };

/** One row on its own, whose shape is told from its own keys. Throws what is no fault of the row. */
export function encodeLine(
  line: string,
  encoder: Encoder,
  options: EncodeOptions & { map?: Record<string, string> },
): EncodedLine {
  let outcome: ReturnType<typeof toRecord>;
  try {
    const value = parseJson(line);
    outcome = toRecord(value, detectShape([value], options.map));
  } catch (error) {
    if (error instanceof InputError) return { problem: error.problem };
    if (!(error instanceof JsonSyntaxError)) throw error;
    return {
      problem: {
        code: "invalid-json",
        severity: "error",
        message: `The line is not valid JSON: ${error.message}.`,
        at: NOWHERE,
      },
    };
  }
  if ("problem" in outcome) return { problem: { ...outcome.problem, at: { ...NOWHERE, path: outcome.path } } };
  const sides = [];
  for (const example of examplesOf(outcome.record)) {
    const encoded = encoder.encode(example, options);
    if ("problem" in encoded) return { problem: { ...encoded.problem, at: NOWHERE }, templateAt: encoded.templateAt };
    sides.push({ example, encoded });
  }
  return { sides, mends: [...new Set([...outcome.mends, ...sides.flatMap(({ encoded }) => encoded.mends)])] };
}
