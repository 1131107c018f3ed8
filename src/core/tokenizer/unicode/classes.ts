import { packedRanges } from "./ranges.generated";

/** A set of characters as Rust `tokenizers` knows it. Node's own tables are newer, and vary with its version. */
export type UnicodeClass = keyof typeof packedRanges;

export function isUnicodeClass(name: string): name is UnicodeClass {
  return Object.hasOwn(packedRanges, name);
}

/** Code points from `start` up to, and without, `end`. */
export function rangesOf(name: UnicodeClass): [start: number, end: number][] {
  const numbers = packedRanges[name].split(" ").map((digits) => Number.parseInt(digits, 36));
  const ranges: [number, number][] = [];
  for (let index = 0, end = 0; index < numbers.length; index += 2) {
    const start = end + numbers[index];
    end = start + numbers[index + 1];
    ranges.push([start, end]);
  }
  return ranges;
}

/** What goes between the brackets of a regular expression with the `u` flag. */
export function classSource(name: UnicodeClass): string {
  const spell = (code: number): string => (code < 128 ? `\\u{${code.toString(16)}}` : String.fromCodePoint(code));
  return rangesOf(name)
    .map(([start, end]) => (end - start > 1 ? `${spell(start)}-${spell(end - 1)}` : spell(start)))
    .join("");
}
