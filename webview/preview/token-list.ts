import type { TokenRange, TokenSequence } from "../../src/contracts/preview";

export const hasMask = ({ maskSource }: TokenSequence): boolean => maskSource !== "none" && maskSource !== "unknown";

export function numKeptOf({ kept, cutWithin = [] }: TokenSequence): number {
  return cutWithin.reduce((count, { start, end }) => count - (end - start), kept.end - kept.start);
}

/** A sequence with quick answers about each token. */
export class TokenList {
  /** 1 for each token under the loss. */
  readonly mask: Uint8Array;
  private readonly added: Set<number>;
  private spellings?: Map<number, string>;

  constructor(readonly sequence: TokenSequence) {
    const { ids, trained, addedIds } = sequence;
    this.mask = new Uint8Array(ids.length);
    for (const { start, end } of trained) this.mask.fill(1, start, end);
    this.added = new Set(addedIds);
  }

  textOf({ start, end }: TokenRange): string {
    const { text, bounds } = this.sequence;
    return text.slice(bounds[start], bounds[end]);
  }

  piece(index: number): string {
    return this.textOf({ start: index, end: index + 1 });
  }

  /** The image that a token is part of. */
  imageAt(index: number): NonNullable<TokenSequence["images"]>[number] | undefined {
    return this.sequence.images?.find(({ start, end }) => start <= index && index < end);
  }

  isAdded(index: number): boolean {
    return this.added.has(this.sequence.ids[index]);
  }

  isCut(index: number): boolean {
    const { kept, cutWithin = [] } = this.sequence;
    return index < kept.start || index >= kept.end || cutWithin.some(({ start, end }) => start <= index && index < end);
  }

  spelling(index: number): string | undefined {
    this.spellings ??= new Map(JSON.parse(this.sequence.spellings));
    return this.spellings.get(this.sequence.ids[index]);
  }
}
