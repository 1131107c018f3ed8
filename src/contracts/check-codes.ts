// The codes of `check`. No zod here: job processes load this file.
import { DESCRIPTIONS } from "./check-codes.generated";

export interface CodeDescription {
  /** An error makes a row unusable or surely teaches the wrong thing. */
  severity: "error" | "warning";
  /** `model`: only ever a fault of the tokenizer or template, so no row can be dropped for it. */
  scope: "row" | "model";
  /** Whether finding it takes rendering and tokenizing. */
  needsTokens: boolean;
  /** Only a named trainer can have it. */
  needsTrainer?: true;
  summary: string;
  /** Why it harms training. It ends every finding's message. */
  why: string;
  fix: string;
  /** What `--fix` does, if the code has a repair. */
  repairs?: string;
}

export type CheckCode = keyof typeof DESCRIPTIONS;

export const CHECK_CODES: Record<CheckCode, CodeDescription> = DESCRIPTIONS;

export const ALL_CODES = Object.keys(CHECK_CODES) as CheckCode[];

/** The codes that `clean` can drop a row for. */
export const ROW_CODES = ALL_CODES.filter((code) => CHECK_CODES[code].scope === "row");

export const FIXABLE_CODES = ALL_CODES.filter((code) => CHECK_CODES[code].repairs);

/** A row with one of these is no row at all, so `clean` always drops it. */
export const UNREADABLE_CODES: readonly CheckCode[] = ["invalid-json", "invalid-row"];

/** What `clean` drops when it is not told. */
export const DEFAULT_DROPS = ROW_CODES.filter((code) => CHECK_CODES[code].severity === "error" || code === "duplicate");

/** Scripts that name `mojibake` rely on its covering lone surrogates too. */
export function withImplied(codes: readonly CheckCode[]): CheckCode[] {
  return codes.flatMap((code) => (code === "mojibake" ? [code, "lone-surrogate"] : [code]));
}
