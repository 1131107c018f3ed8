import { rangesOf, type UnicodeClass } from "../unicode/classes";

/** The bits of assembly/characters.ts that each class sets. */
const bitsOfClass: [UnicodeClass, number][] = [
  ["Lu", 1],
  ["Lt", 1],
  ["Ll", 2],
  ["Lm", 3],
  ["Lo", 3],
  ["M", 3],
  ["L", 4],
  ["N", 8],
  ["space", 16],
  ["P", 32],
  ["S", 32],
  ["numeric", 64],
];
const unstableBit = 128;

/** A byte for each code point of planes 0 to 3, whose empty end holds the start of plane 14. */
export function classTable(unstable: [start: number, end: number][] = []): Uint8Array {
  const table = new Uint8Array(0x40000);
  const mark = (ranges: [number, number][], bits: number): void => {
    for (const [start, end] of ranges) {
      const shift = start >= 0xe0000 ? 0xe0000 - 0x3f000 : 0;
      for (let code = start; code < end; code++) table[code - shift] |= bits;
    }
  };
  for (const [name, bits] of bitsOfClass) mark(rangesOf(name), bits);
  mark(unstable, unstableBit);
  return table;
}
