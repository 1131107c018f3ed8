import { bytesOf, type Image, wordsOf } from "./image";

/** assembly/scan.ts has the same. */
function hashOf(token: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < token.length; index++) hash = Math.imul(hash ^ token.charCodeAt(index), 0x01000193);
  return hash ^ (hash >>> 15);
}

export const numIndexSlots = (numTokens: number): number => 2 ** Math.ceil(Math.log2(numTokens * 1.5 + 2));

export type VocabularyTables = { tokenText: Buffer; tokenEnds: Uint32Array; tokenIndex: Uint32Array };

export function vocabularyIn(image: Image): Vocabulary {
  const [tokenEnds, tokenIndex] = [wordsOf(image, "tokenEnds"), wordsOf(image, "tokenIndex")];
  return new Vocabulary({ tokenText: bytesOf(image, "tokenText"), tokenEnds, tokenIndex });
}

/** The tables of a `Vocabulary`. `tokens` is indexed by id and may have holes. */
export function vocabularyTables(tokens: readonly (string | undefined)[]): VocabularyTables {
  const tokenEnds = new Uint32Array(tokens.length + 1);
  const tokenIndex = new Uint32Array(numIndexSlots(tokens.length));
  const mask = tokenIndex.length - 1;
  for (let id = 0; id < tokens.length; id++) {
    const token = tokens[id] ?? "";
    tokenEnds[id + 1] = tokenEnds[id] + token.length * 2;
    if (token === "") continue;
    let slot = hashOf(token) & mask;
    while (tokenIndex[slot] !== 0) slot = (slot + 1) & mask;
    tokenIndex[slot] = id + 1;
  }
  return { tokenText: Buffer.from(tokens.join(""), "utf16le"), tokenEnds, tokenIndex };
}

/** Tokens and their ids, read in place from an image, so that threads share them and a load builds no strings. */
export class Vocabulary {
  private readonly text: Buffer;
  private readonly ends: Uint32Array;
  private readonly index: Uint32Array;

  constructor({ tokenText, tokenEnds, tokenIndex }: VocabularyTables) {
    this.text = tokenText;
    this.ends = tokenEnds;
    this.index = tokenIndex;
  }

  token(id: number): string | undefined {
    const { ends } = this;
    return ends[id] < ends[id + 1] ? this.text.toString("utf16le", ends[id], ends[id + 1]) : undefined;
  }

  id(token: string): number | undefined {
    const mask = this.index.length - 1;
    for (let slot = hashOf(token) & mask; this.index[slot] !== 0; slot = (slot + 1) & mask) {
      if (this.spells(this.index[slot] - 1, token)) return this.index[slot] - 1;
    }
    return undefined;
  }

  private spells(id: number, token: string): boolean {
    const { text } = this;
    let at = this.ends[id];
    if (this.ends[id + 1] - at !== token.length * 2) return false;
    for (let index = 0; index < token.length; index++, at += 2) {
      if ((text[at] | (text[at + 1] << 8)) !== token.charCodeAt(index)) return false;
    }
    return true;
  }
}
