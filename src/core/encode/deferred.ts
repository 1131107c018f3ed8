// A conversation whose ids are made when they are first read. Most checks of most rows never read them.
import type { Loss } from "./audit";
import type { Encoded, MaskSource } from "./encoder";

/** A normalizer may write one character as many, and each of their bytes may be a token. */
const MOST_TOKENS_PER_CHARACTER = 4;
const MOST_TOKENS_PER_FURTHER_BYTE = 20;
const VISIBLE = /[!-~]/g;

/** Its ids and mask are no fields of its own, so a copy must be made of `whole`. */
export class Deferred implements Encoded {
  readonly lost?: Loss[];
  private made?: Encoded;

  constructor(
    readonly text: string,
    readonly mends: string[],
    lost: Loss[],
    /** The stretches of the text that are trained, if those are known. */
    private readonly trained: { start: number; end: number }[] | undefined,
    private readonly make: () => Encoded,
  ) {
    if (lost.length > 0) this.lost = lost;
  }

  get whole(): Encoded {
    this.made ??= this.make();
    return this.made;
  }

  get ids(): Uint32Array {
    return this.whole.ids;
  }

  get mask(): Uint8Array | undefined {
    return this.whole.mask;
  }

  get maskSource(): MaskSource {
    return this.whole.maskSource;
  }

  /** No tokenizer leaves out a visible ASCII character. */
  isSurelyTrained(): boolean {
    return (this.trained ?? []).some(({ start, end }) => {
      VISIBLE.lastIndex = start;
      return VISIBLE.test(this.text) && VISIBLE.lastIndex <= end;
    });
  }

  surelyFits(maxLength = Infinity): boolean {
    const { length } = this.text;
    const most = (numBytes: number): number =>
      MOST_TOKENS_PER_CHARACTER * (length + 1) + MOST_TOKENS_PER_FURTHER_BYTE * (numBytes - length);
    return most(3 * length) <= maxLength || most(Buffer.byteLength(this.text)) <= maxLength;
  }
}
