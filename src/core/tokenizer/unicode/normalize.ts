import { classSource } from "./classes";

let normalizableRun: RegExp | undefined;

/** Normalizes as Rust does: characters that are newer than its tables stay as they are, and block reordering. */
export function normalizeAsRust(text: string, form: string): string {
  if (text.normalize(form) === text) return text;
  normalizableRun ??= new RegExp(`[${classSource("normalizable")}]+`, "gu");
  return text.replace(normalizableRun, (run) => run.normalize(form));
}

/** A text that was made from another, and for each of its UTF-16 units the stretch of the other that it came from. */
export interface Rewritten {
  text: string;
  starts: number[];
  ends: number[];
}

let cluster: RegExp | undefined;

/** Normalizes a base and its marks at a time, so that each unit of the result can be traced back. */
export function normalizeTraced(text: string, form: string): Rewritten | undefined {
  cluster ??= new RegExp(`.[${classSource("unstableInNfc")}]*`, "gsu");
  const traced: Rewritten = { text: "", starts: [], ends: [] };
  for (const { 0: before, index } of text.matchAll(cluster)) {
    const after = normalizeAsRust(before, form);
    traced.text += after;
    for (let unit = 0; unit < after.length; unit++) {
      traced.starts.push(after === before ? index + unit : index);
      traced.ends.push(after === before ? index + unit + 1 : index + before.length);
    }
  }
  return traced.text === normalizeAsRust(text, form) ? traced : undefined;
}
