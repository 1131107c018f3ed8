// Jinja's lexer with `trim_blocks` and `lstrip_blocks`. That of @huggingface/jinja edits the source with regular
// expressions first, which also changes string literals, deletes generation tags and loses every line number.
import { raise, SYNTAX, unsupported } from "./errors";
import { repr } from "./print";
import { SPACE, strip } from "./strings";

export interface Word {
  kind: "name" | "string" | "number" | "operator";
  value: string;
  line: number;
}

export type Tag =
  { kind: "text"; text: string; line: number } | { kind: "print" | "block"; words: Word[]; line: number };

const sticky = (source: string): RegExp => new RegExp(source, "yu");
const SPACES = sticky(`[${SPACE}]+`);
const RAW_START = sticky(`[${SPACE}]*raw[${SPACE}]*(?:-%\\}[${SPACE}]*|%\\})`);
const RAW_END = new RegExp(`\\{%([-+]?)[${SPACE}]*endraw[${SPACE}]*(?:\\+%\\}|-%\\}[${SPACE}]*|%\\}\\n?)`, "g");
const COMMENT_END = new RegExp(`\\+#\\}|-#\\}[${SPACE}]*|#\\}\\n?`, "g");
const TAG_START = /\{([{%#])([-+]?)/g;
const TAG_END = {
  block: sticky(`\\+%\\}|-%\\}[${SPACE}]*|%\\}\\n?`),
  print: sticky(`-\\}\\}[${SPACE}]*|\\}\\}`),
};
const DIGITS = "\\d+(?:_\\d+)*";
const WORDS: [Word["kind"], RegExp][] = [
  ["number", sticky(`(?<!\\.)${DIGITS}(?:(?:\\.${DIGITS})?[eE][+-]?${DIGITS}|\\.${DIGITS})`)],
  ["number", /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy],
  ["name", /[\p{ID_Start}_]\p{ID_Continue}*/uy],
  ["string", /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"/sy],
  ["operator", /\/\/|\*\*|[=!<>]=|[-+/*%~[\](){}<>=.:|,;]/y],
];
const CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}" };
const ESCAPES: Record<string, string> = {
  "\n": "",
  "\\": "\\",
  "'": "'",
  '"': '"',
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};

function decodeLiteral(literal: string, line: number): string {
  return literal
    .slice(1, -1)
    .replace(/\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-7]{1,3}|.)/gs, (whole, code: string) => {
      if (/^[0-7]/.test(code)) return String.fromCodePoint(Number.parseInt(code, 8));
      const point = Number.parseInt(code.slice(1), 16);
      if (point <= 0x10ffff) return String.fromCodePoint(point);
      if (/^[xuU]/.test(code)) raise(SYNTAX, `truncated or illegal \\${code[0]} escape`, line);
      if (code === "N" || code > "\x7f") unsupported(`the escape ${whole}`, line);
      return ESCAPES[code] ?? whole;
    });
}

class Lexer {
  readonly tags: Tag[] = [];
  private offset = 0;
  private line = 1;

  constructor(private readonly source: string) {}

  run(): void {
    for (let start = this.textUpTo(TAG_START, 2); start; start = this.textUpTo(TAG_START, 2)) {
      const line = this.line;
      if (start[1] === "#") {
        const end = this.find(COMMENT_END) ?? raise(SYNTAX, "Missing end of comment tag", line);
        this.advanceTo(end.index + end[0].length);
      } else if (start[1] === "%" && this.take(RAW_START) !== undefined) {
        if (!this.textUpTo(RAW_END, 1)) raise(SYNTAX, "Missing end of raw directive", line);
      } else {
        const kind = start[1] === "%" ? "block" : "print";
        this.tags.push({ kind, words: this.words(kind), line });
      }
    }
  }

  /** Takes the text before the next match of a tag, less the white space that the tag strips, and the match. */
  private textUpTo(pattern: RegExp, signGroup: number): RegExpExecArray | null {
    const tag = this.find(pattern);
    let text = this.source.slice(this.offset, tag?.index);
    if (tag?.[signGroup] === "-") {
      text = strip(text, "right");
    } else if (tag?.[signGroup] === "" && tag[0][1] !== "{") {
      const lineStart = text.lastIndexOf("\n") + 1;
      const startsLine = lineStart > 0 || this.offset === 0 || this.source[this.offset - 1] === "\n";
      if (startsLine && strip(text.slice(lineStart), "left") === "") text = text.slice(0, lineStart);
    }
    if (text) this.tags.push({ kind: "text", text, line: this.line });
    if (tag) this.advanceTo(tag.index + tag[0].length);
    return tag;
  }

  private words(tag: "block" | "print"): Word[] {
    const words: Word[] = [];
    const closers: string[] = [];
    const firstLine = this.line;
    for (;;) {
      this.take(SPACES);
      if (closers.length === 0 && this.take(TAG_END[tag]) !== undefined) return words;
      if (this.offset >= this.source.length) {
        const expected = tag === "print" ? "end of print statement" : "end of statement block";
        raise(SYNTAX, `unexpected end of template, expected '${expected}'.`, firstLine);
      }
      const word = this.word();
      words.push(word);
      if (word.kind !== "operator") continue;
      if (word.value in CLOSERS) closers.push(CLOSERS[word.value]);
      else if (")]}".includes(word.value)) {
        const expected = closers.pop();
        if (expected !== word.value)
          raise(SYNTAX, `unexpected '${word.value}'${expected ? `, expected '${expected}'` : ""}`, word.line);
      }
    }
  }

  private word(): Word {
    const line = this.line;
    for (const [kind, pattern] of WORDS) {
      const value = this.take(pattern);
      if (value !== undefined) return { kind, value: kind === "string" ? decodeLiteral(value, line) : value, line };
    }
    return raise(SYNTAX, `unexpected char ${repr(this.source[this.offset])} at ${this.offset}`, line);
  }

  private find(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.offset;
    return pattern.exec(this.source);
  }

  private take(pattern: RegExp): string | undefined {
    const match = this.find(pattern)?.[0];
    if (match !== undefined) this.advanceTo(this.offset + match.length);
    return match;
  }

  private advanceTo(end: number): void {
    for (; this.offset < end; this.offset++) if (this.source[this.offset] === "\n") this.line++;
  }
}

export function lex(source: string): Tag[] {
  const lexer = new Lexer(source.replace(/\r\n?/g, "\n").replace(/\n$/, ""));
  lexer.run();
  return lexer.tags;
}
