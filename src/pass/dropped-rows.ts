// The list of dropped rows that `clean` and `mix` write.
import type { Position } from "../contracts/problem";
import { withEdits } from "../core/checks/edits";
import { redact, redactions, secretsIn } from "../core/checks/secrets";
import { tryParseJson } from "../json/cell";
import { stringifyJson } from "../json/stringify";

export interface Reason {
  code: string;
  message: string;
  path?: string;
  /** The row's bytes are no JSON. */
  isRaw?: boolean;
}

export type Cause = Pick<Reason, "code" | "message"> & { at: Position };

export const FILTERED_OUT: Reason = { code: "where", message: "The row does not match the filter." };

export function reasonOf({ code, message, at }: Cause): Reason {
  return { code, message, path: at.path };
}

export function redacted(line: string): string {
  const value = tryParseJson(line);
  if (value === undefined) return redact(line, secretsIn(line));
  const edits = redactions(value);
  return edits.length > 0 ? stringifyJson(withEdits(value, edits)) : line;
}

/** The row goes in as it was written, under `data`; one that is no JSON goes in as a string, under `raw`. */
export function droppedLine(line: string, reasons: Reason[], at: Position): string {
  const text = line.replace(/\r?\n$/, "");
  const [{ code, message, path, isRaw }, ...others] = reasons;
  const head = JSON.stringify({
    ...at,
    reason: code,
    path,
    message,
    other_reasons: others.length > 0 ? others.map((other) => other.code) : undefined,
  });
  if (text === "") return `${head}\n`;
  return `${head.slice(0, -1)},${isRaw ? `"raw":${JSON.stringify(text)}` : `"data":${text}`}}\n`;
}
