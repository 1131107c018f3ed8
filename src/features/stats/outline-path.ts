// Measures the rendering of a row of plain turns straight from its bytes, by the template's outline for its roles.
// assembly/outlines.ts does the work.
import type { Encoder, MaskSource } from "../../core/encode/encoder";
import {
  MAX_OUTLINED_TURNS,
  type MaskedOutline,
  markersIn,
  SequenceCache,
  type SequenceNode,
  setsContentsApart,
} from "../../core/encode/outlines";
import type { Shape } from "../../core/records/shape";
import type { Place } from "../../core/templates/outline";
import type { Instance } from "../../core/tokenizer/fast/wasm";
import type { RowLengths } from "../../pass/row-lengths";

// As in assembly/rows.ts and assembly/outlines.ts.
export const turnWord = { role: 0, length: 1, edges: 2, size: 5 };
const ODD_EDGES = 0xffffffff;
const ROOM_IN_BYTES = 2 << 20;

interface Placed {
  address: number;
  numPlaces: number;
  maskSource: MaskSource;
  minLength: number;
  maxLength: number;
}

/** A 1, then a bit for each character: 1 for a line feed. */
const edgeOf = (bits: number): string[] => [...bits.toString(2).slice(1)].map((bit) => (bit === "1" ? "\n" : " "));

export class OutlinePath {
  private readonly cache = new SequenceCache<number, Placed>();
  private readonly placesAt: number;
  private readonly places: Uint32Array;
  private readonly end: number;
  private next: number;
  /** Not if an added token could lie across the space between two words. */
  private readonly mayCut: boolean;

  constructor(
    private readonly encoder: Encoder,
    private readonly shape: Shape,
    private readonly instance: Instance,
    private readonly roles: string[],
  ) {
    this.placesAt = instance.exports.reserve(ROOM_IN_BYTES) >>> 0;
    this.places = instance.words(this.placesAt, 1024);
    this.next = this.placesAt + this.places.byteLength;
    this.end = this.placesAt + ROOM_IN_BYTES;
    this.mayCut = !encoder.tokenizer.addedTokens.some(({ content }) => /[!-~] | [a-z]/i.test(content));
  }

  /** Adds the rendering's lengths to `row`, whose turns are the words `turns` at `turnsAt`. False if it cannot. */
  measure(row: RowLengths, turns: Uint32Array, turnsAt: number, numTurns: number): boolean {
    if (numTurns > MAX_OUTLINED_TURNS) return false;
    let node: SequenceNode<number, Placed> | undefined = this.cache.root;
    for (let at = 0; node && at < numTurns * turnWord.size; at += turnWord.size) {
      const edges = turns[at + turnWord.edges];
      node = edges === ODD_EDGES ? undefined : this.cache.next(node, (edges << 8) | turns[at + turnWord.role]);
    }
    const placed = node && (node.value ?? this.cache.valueAt(node, () => this.outlineOf(turns, numTurns)));
    if (!placed) return false;
    const length = this.instance.exports.measureOutlined(placed.address, turnsAt, this.placesAt, this.mayCut);
    if (length < placed.minLength || length > placed.maxLength) return false;

    const { places } = this;
    const isAll = placed.maskSource === "row";
    let [trained, first, end] = isAll ? [length, 0, length] : [0, 0, 0];
    for (let place = 0; place < placed.numPlaces; place += 2) {
      if (places[place] >= places[place + 1]) continue;
      if (trained === 0) first = places[place];
      end = places[place + 1];
      trained += end - places[place];
    }
    const { lengths } = row;
    lengths.sequence = length;
    if (trained > 0) {
      lengths.first_trained = first + 1;
      lengths.last_trained_from_end = length - end + 1;
    }
    lengths.trained = trained;
    row.maskSource = placed.maskSource;
    row.isTemplated = true;
    return true;
  }

  private outlineOf(turns: Uint32Array, numTurns: number): Placed | undefined {
    const plainTurns = Array.from({ length: numTurns }, (_, turn) => {
      const [role, , edges] = turns.subarray(turn * turnWord.size);
      return {
        role: this.roles[role - 1],
        before: edgeOf(edges >> 8).join(""),
        after: edgeOf(edges & 255)
          .reverse()
          .join(""),
      };
    });
    const outline = (this.encoder.trainer ?? this.encoder).outline(plainTurns, this.shape);
    const address =
      outline &&
      this.place(
        outline,
        plainTurns.every(({ before, after }) => before + after === ""),
      );
    if (!address) return undefined;
    const { maskSource, stretches, lengths: { min = 0, max = Infinity } = {} } = outline;
    return { address, numPlaces: stretches.length * 2, maskSource, minLength: min, maxLength: max };
  }

  /** Where no token can lie across a content's end: the number of the template's own tokens, and each place among them. */
  private ownTokens({ texts }: MaskedOutline, places: Place[]): { count: number; tokens: number[] } | undefined {
    const { tokenizer } = this.encoder;
    const text = texts.join("");
    if (!tokenizer.wasm?.splitsAfterLines) return undefined;
    if (!setsContentsApart(texts.slice(0, -1), texts.slice(1), markersIn(text, tokenizer))) return undefined;
    // This fails where the tokenizer puts a space before a text, or splits line feeds by what follows them.
    const inPieces = texts.map((each) => tokenizer.encode(each).join()).join(`,${tokenizer.encode("a").join()},`);
    const { ids, spans } = tokenizer.encodeWithSpans(text);
    if (!spans || tokenizer.encode(texts.join("a")).join() !== inPieces) return undefined;
    let token = 0;
    const tokens = places.map(({ offset }, index) => {
      while (token < ids.length && (index % 2 ? spans.starts[token] < offset : spans.ends[token] <= offset)) token++;
      return token;
    });
    return { count: ids.length, tokens };
  }

  private place(outline: MaskedOutline, hasNoEdges: boolean): number | undefined {
    const { texts, turns, needles, stretches } = outline;
    const strings = [...needles, ...texts];
    const bytes = Buffer.from(strings.join(""));
    const places = stretches.flatMap(({ start, end }) => [start, end]);
    const own = hasNoEdges ? this.ownTokens(outline, places) : undefined;
    const start = this.next;
    const address = start + ((bytes.length + 3) & ~3);
    const end = address + 4 * (5 + strings.length * 2 + turns.length + places.length * 2);
    if (end > this.end || places.length > this.places.length || !strings.every((text) => text.isWellFormed()))
      return undefined;
    this.instance.bytes(start, bytes.length).set(bytes);
    if (!this.isStable(start, bytes.length)) return undefined;
    let at = start;
    const rangeOf = (text: string): number[] => {
      const from = at;
      at += Buffer.byteLength(text);
      return [from, at];
    };
    const words = [
      [turns.length, needles.length, places.length, bytes.length, own?.count ?? 0],
      ...needles.map(rangeOf),
      ...texts.map((text, gap) => [...rangeOf(text), ...turns.slice(gap, gap + 1)]),
      ...places.map(({ numContents, offset }, index) => [numContents, own?.tokens[index] ?? offset]),
    ].flat();
    this.instance.words(address, words.length).set(words);
    this.next = end;
    return address;
  }

  /** Whether the normalizer leaves the template's own text alone. */
  private isStable(start: number, length: number): boolean {
    return !this.encoder.tokenizer.wasm?.hasNormalizer || !this.instance.exports.hasUnstable(start, start + length);
  }
}
