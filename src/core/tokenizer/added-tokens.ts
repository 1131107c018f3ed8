import type { AddedTokenRule } from "./tokenizer-json";
import { classSource } from "./unicode/classes";

/** A stretch of text: an added token if it has an id, and otherwise text for the model. */
export interface Section {
  start: number;
  end: number;
  id?: number;
}

interface Node {
  next: Map<number, Node>;
  token?: AddedTokenRule;
}

const space = /\p{White_Space}/u;
let wordEdges: [RegExp, RegExp] | undefined;

/** Finds added tokens as Rust does: the leftmost, and of those the longest. */
export class AddedTokenFinder {
  private readonly root: Node = { next: new Map() };
  private readonly firstUnits: RegExp;

  constructor(tokens: readonly AddedTokenRule[]) {
    for (const token of tokens.filter(({ content }) => content !== "")) {
      let node = this.root;
      for (let index = 0; index < token.content.length; index++) {
        const unit = token.content.charCodeAt(index);
        const next = node.next.get(unit) ?? { next: new Map() };
        node.next.set(unit, next);
        node = next;
      }
      node.token ??= token;
    }
    const units = [...this.root.next.keys()].map((unit) => `\\u${unit.toString(16).padStart(4, "0")}`);
    this.firstUnits = new RegExp(`[${units.join("")}]`, "g");
  }

  /** The longest token that begins at `start`. */
  tokenAt(text: string, start: number): AddedTokenRule | undefined {
    let longest: AddedTokenRule | undefined;
    let node = this.root.next.get(text.charCodeAt(start));
    for (let at = start + 1; node; node = node.next.get(text.charCodeAt(at++))) longest = node.token ?? longest;
    return longest;
  }

  /** No section is empty. */
  sections(text: string): Section[] {
    if (this.root.next.size === 0) return text === "" ? [] : [{ start: 0, end: text.length }];
    const sections: Section[] = [];
    const { firstUnits } = this;
    let done = 0;
    firstUnits.lastIndex = 0;
    while (firstUnits.test(text)) {
      let start = firstUnits.lastIndex - 1;
      const token = this.tokenAt(text, start);
      if (!token) continue;
      let end = start + token.content.length;
      firstUnits.lastIndex = end;
      if (token.single_word && touchesWord(text, start, end)) continue;
      if (token.lstrip) while (start > done && space.test(text[start - 1])) start--;
      if (token.rstrip) while (end < text.length && space.test(text[end])) end++;
      if (done < start) sections.push({ start: done, end: start });
      sections.push({ start, end, id: token.id });
      done = end;
    }
    if (done < text.length) sections.push({ start: done, end: text.length });
    return sections;
  }
}

function touchesWord(text: string, start: number, end: number): boolean {
  wordEdges ??= [new RegExp(`[${classSource("word")}]$`, "u"), new RegExp(`^[${classSource("word")}]`, "u")];
  return wordEdges[0].test(text.slice(Math.max(0, start - 2), start)) || wordEdges[1].test(text.slice(end, end + 2));
}
