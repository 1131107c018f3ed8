import { classSource, isUnicodeClass } from "../unicode/classes";

/** Rewrites a pattern that the library translated from Oniguruma, so that `\p{L}` and its kin mean what Rust's do. */
export function withRustClasses(pattern: RegExp | null): RegExp {
  if (!pattern) throw new Error("one of its steps has no pattern");
  let inBrackets = false;
  const source = pattern.source.replace(/\\([pP])\{(\w+)\}|\[sS\]|\\.|[[\]]/gs, (part, sign, name) => {
    if (part === "[" || part === "]") inBrackets = part === "[";
    // Oniguruma folds the long s into `s`; the library folds ASCII alone.
    if (part === "[sS]" && !inBrackets) return "[sS\u017f]";
    if (name === undefined || !isUnicodeClass(name) || (inBrackets && sign === "P")) return part;
    return inBrackets ? classSource(name) : `[${sign === "P" ? "^" : ""}${classSource(name)}]`;
  });
  return new RegExp(source, pattern.flags);
}
