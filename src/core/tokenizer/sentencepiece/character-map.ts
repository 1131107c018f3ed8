/** A replacement for the `length` bytes at some place. */
interface Rule {
  length: number;
  text: string;
}

const maxRememberedRuns = 50_000;

/** SentencePiece's precompiled normalization: a double-array trie over UTF-8, then the replacements. */
export class CharacterMap {
  private readonly units: Uint32Array;
  private readonly replacements: Buffer;
  /** Matches what may change. Most maps leave printable ASCII alone unless a mark follows it. */
  readonly changeable: RegExp;
  private readonly runs = new Map<string, string>();
  private graphemes: Intl.Segmenter | undefined;

  constructor(map: Uint8Array) {
    const bytes = Buffer.from(map);
    const trieSize = bytes.length > 4 ? bytes.readUInt32LE(0) : 0;
    if (trieSize === 0 || trieSize % 4 !== 0 || trieSize + 4 > bytes.length)
      throw new Error("its character map is broken");
    this.units = new Uint32Array(Uint8Array.from(bytes.subarray(4, 4 + trieSize)).buffer);
    this.replacements = bytes.subarray(4 + trieSize);
    this.changeable = this.hasAsciiRule(this.offsetOf(0), 0) ? /.+/gs : /[ -~]?[^ -~]+/g;
  }

  private offsetOf(node: number): number {
    const unit = this.units[node];
    return node ^ ((unit >>> 10) << ((unit & 0x200) >>> 6));
  }

  private child(base: number, byte: number): number | undefined {
    const node = base ^ byte;
    return byte !== 0 && (this.units[node] & 0x800000ff) === byte ? node : undefined;
  }

  private hasAsciiRule(base: number, depth: number): boolean {
    for (let byte = 0x20; byte < 0x7f; byte++) {
      const node = this.child(base, byte);
      if (node === undefined) continue;
      if (depth > 0 || this.units[node] & 0x100 || this.hasAsciiRule(this.offsetOf(node), 1)) return true;
    }
    return false;
  }

  /** The rules that match at `start`, shortest first. */
  rulesAt(bytes: Uint8Array, start: number): Rule[] {
    const rules: Rule[] = [];
    let base = this.offsetOf(0);
    for (let at = start; at < bytes.length; at++) {
      const node = this.child(base, bytes[at]);
      if (node === undefined) break;
      base = this.offsetOf(node);
      if (!(this.units[node] & 0x100)) continue;
      const from = this.units[base] & 0x7fffffff;
      rules.push({
        length: at + 1 - start,
        text: this.replacements.toString("utf8", from, this.replacements.indexOf(0, from)),
      });
    }
    return rules;
  }

  /** Rust's port replaces a whole short grapheme by the shortest rule for its start, and otherwise goes by character. */
  normalizeAsRust(text: string): string {
    return text.replace(this.changeable, (run) => {
      let result = this.runs.get(run);
      if (result === undefined) {
        result = this.normalizeRun(run);
        if (this.runs.size === maxRememberedRuns) this.runs.clear();
        if (run.length <= 32) this.runs.set(run, result);
      }
      return result;
    });
  }

  private normalizeRun(run: string): string {
    const bytes = Buffer.from(run);
    let result = "";
    for (let unit = 0, at = 0; unit < run.length; ) {
      let part = String.fromCodePoint(run.codePointAt(unit) ?? 0);
      const [rule] = this.rulesAt(bytes, at);
      if (rule) part = this.shortGraphemeAt(run, unit) ?? part;
      const length = Buffer.byteLength(part);
      result += rule && rule.length <= length ? rule.text : part;
      unit += part.length;
      at += length;
    }
    return result;
  }

  private shortGraphemeAt(run: string, unit: number): string | undefined {
    // Segmenting is slow, and under six bytes only a mark, a joiner or a line feed can join what is before it.
    if (!/^.[\p{M}\p{Cf}\p{Lm}\p{Sk}\n\u0e33\u0eb3]/su.test(run.slice(unit, unit + 4))) return undefined;
    this.graphemes ??= new Intl.Segmenter("en");
    const from = Math.max(0, unit - 8);
    const grapheme = this.graphemes.segment(run.slice(from, unit + 8)).containing(unit - from);
    return grapheme?.index === unit - from && Buffer.byteLength(grapheme.segment) < 6 ? grapheme.segment : undefined;
  }
}
