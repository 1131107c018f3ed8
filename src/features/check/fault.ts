import type { Finding } from "../../contracts/check";
import { CHECK_CODES, type CheckCode } from "../../contracts/check-codes";
import type { Position } from "../../contracts/problem";
import type { MapField } from "../../contracts/shapes";

/** A place in an example: a turn, with a key inside it, or a field of the row. */
export type Place = { turn: number; key?: string } | { field: MapField };

/** What a rule found. The caller knows the row, and adds why it harms. */
export interface Fault extends Partial<Pick<Finding, "severity" | "fix" | "replacement" | "related">> {
  code: CheckCode;
  what: string;
  /** Replaces the code's usual reason. */
  why?: string;
  place?: Place;
  /** A fault of the tokenizer or template: it is reported once, and no row is to blame. */
  once?: boolean;
  /** Found with no row's help, so its place is the tokenizer or template. */
  isOfModel?: boolean;
}

export type Report = (fault: Fault) => void;

export function toFinding({ code, what, why, severity, fix, replacement, related }: Fault, at: Position): Finding {
  const usual = CHECK_CODES[code];
  const finding: Finding = {
    code,
    severity: severity ?? usual.severity,
    message: `${what} ${why ?? usual.why}`,
    fix: fix ?? usual.fix,
    at,
  };
  if (replacement) finding.replacement = replacement;
  if (related) finding.related = related;
  return finding;
}

/** Users' text inside a message: short, and on one line. */
export function quote(text: string, limit = 40): string {
  const shown = JSON.stringify(text.length > limit ? `${text.slice(0, limit).toWellFormed()}…` : text);
  return shown.replace(/\p{Cc}/gu, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
}
