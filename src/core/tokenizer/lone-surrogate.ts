import type { Position, Problem } from "../../contracts/problem";

export function loneSurrogate(at: Position): Problem {
  return {
    code: "lone-surrogate",
    severity: "warning",
    message:
      "The row holds half of a character (a lone surrogate), which counts as U+FFFD. Python's tokenizers refuse it.",
    fix: "Mend the text; it was probably cut inside an emoji.",
    at,
  };
}
