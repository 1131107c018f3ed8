import { rangesOf, type UnicodeClass } from "../unicode/classes";

/** The bits of assembly/characters.ts. */
const [upper, lower, letter, number, space, symbol, numeric, unstableBit] = [1, 2, 4, 8, 16, 32, 64, 128];

/** A Unicode class or some characters, and the bits that they get. */
type Marks = [UnicodeClass | { characters: string }, number][];

const always: Marks = [
  ["L", letter],
  ["N", number],
  ["space", space],
  ["numeric", numeric],
];
const usual: Marks = [
  ["Lu", upper],
  ["Lt", upper],
  ["Ll", lower],
  ["Lm", upper | lower],
  ["Lo", upper | lower],
  ["M", upper | lower],
  ["P", symbol],
  ["S", symbol],
];

/** Many patterns differ from another only in what they take for a letter, a capital or a symbol. */
const variants = {
  usual,
  "marks-as-letters": [["M", letter]],
  "ascii-case": [["L", upper | lower]],
  falcon: [
    ["P", symbol],
    [{ characters: "$+<=>^~|`" }, symbol],
  ],
  unnamed: [
    ["P", symbol],
    [{ characters: "$+<=>^~|" }, symbol],
  ],
  bloom: [[{ characters: "(|.,!?…。，、।۔،)" }, symbol]],
} satisfies Record<string, Marks>;

export type ClassVariant = keyof typeof variants;

/** A byte for each code point of planes 0 to 3, whose empty end holds the start of plane 14. */
export function classTable(variant: ClassVariant = "usual", unstable: [start: number, end: number][] = []): Uint8Array {
  const table = new Uint8Array(0x40000);
  const mark = (ranges: [number, number][], bits: number): void => {
    for (const [start, end] of ranges) {
      const shift = start >= 0xe0000 ? 0xe0000 - 0x3f000 : 0;
      for (let code = start; code < end; code++) table[code - shift] |= bits;
    }
  };
  for (const [set, bits] of [...always, ...variants[variant]]) {
    if (typeof set === "string") mark(rangesOf(set), bits);
    else for (const character of set.characters) table[character.charCodeAt(0)] |= bits;
  }
  if (variant === "ascii-case") table.fill(letter | upper, 0x41, 0x5b).fill(letter | lower, 0x61, 0x7b);
  mark(unstable, unstableBit);
  return table;
}

/** A `symbol` is a word by itself. The table's last entry stands for all that lies beyond it, which is unstable. */
export function bertClassTable(splitsChinese: boolean, unstable: [start: number, end: number][]): Uint8Array {
  const table = new Uint8Array(0x40000);
  const mark = (ranges: [number, number][], bits: number): void => {
    for (const [start, end] of ranges) table.fill(bits, start, end);
  };
  mark(rangesOf("space"), space);
  mark([...rangesOf("bertPunctuation"), ...(splitsChinese ? rangesOf("bertChinese") : [])], symbol);
  // These are dropped, even the ones that are white space.
  mark(rangesOf("bertControl"), 0);
  for (const [start, end] of [...unstable, [0x3f000, table.length]])
    for (let code = start; code < Math.min(end, table.length); code++) table[code] |= unstableBit;
  return table;
}
