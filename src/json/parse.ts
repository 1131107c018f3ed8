import { float, type Json, mayBeReordered, objectOf } from "./value";

export const MAX_NESTING = 256;

export class JsonSyntaxError extends Error {
  constructor(
    readonly reason: string,
    /** In UTF-16 units from the start of the text. */
    readonly offset: number,
  ) {
    super(`${reason} at column ${offset + 1}`);
  }
}

/** Parses as Python's `json.loads` does, `NaN` and `Infinity` included. Throws `JsonSyntaxError`. */
export function parseJson(text: string): Json {
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch {
    return new ExactParser(text).document();
  }
  const risk = riskOfLoss(value, 0);
  const lossy = risk >= STRUCTURE || (risk === NUMBERS && LOSSY_NUMBER.test(text));
  return lossy ? new ExactParser(text).document() : value;
}

const NUMBERS = 1;
const STRUCTURE = 2;
/** A number that is a float or a big integer. A match inside a string only costs time. */
const LOSSY_NUMBER = /(?:^|[:,[])\s*(?:-?\d+[.eE]|-?\d{16}|-0)/;

function riskOfLoss(value: Json | undefined, depth: number): number {
  if (typeof value !== "object" || value === null)
    return Number.isInteger(value) || value === Infinity || value === -Infinity ? NUMBERS : 0;
  if (depth >= MAX_NESTING) return STRUCTURE;
  let risk = 0;
  if (Array.isArray(value)) {
    for (const item of value) risk |= riskOfLoss(item, depth + 1);
  } else {
    const object = value as Record<string, Json>;
    for (const key in object) risk |= mayBeReordered(key) ? STRUCTURE : riskOfLoss(object[key], depth + 1);
  }
  return risk;
}

const NUMBER = /-?(?:0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?/y;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids these in a string
const STRING_STOP = /["\\\u0000-\u001f]/g;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
/** Python refuses longer integers too, because converting them takes quadratic time. */
const MAX_INTEGER_DIGITS = 4300;
const WORDS: [string, Json][] = [
  ["true", true],
  ["false", false],
  ["null", null],
  ["NaN", NaN],
  ["Infinity", Infinity],
  ["-Infinity", -Infinity],
];

class ExactParser {
  private offset = 0;
  constructor(private readonly text: string) {}

  document(): Json {
    const value = this.value(0);
    if (this.peek() !== undefined) this.fail("more text follows the value");
    return value;
  }

  private value(depth: number): Json {
    const first = this.peek();
    if (first === '"') return this.string();
    if (first === "[") return this.sequence("]", depth, () => this.value(depth + 1));
    if (first === "{") return objectOf(this.sequence("}", depth, () => this.entry(depth + 1)));
    return this.scalar();
  }

  private sequence<Item>(close: string, depth: number, item: () => Item): Item[] {
    if (depth >= MAX_NESTING) this.fail(`values are nested more than ${MAX_NESTING} deep`);
    this.offset++;
    const items: Item[] = [];
    while (this.peek() !== close) {
      if (items.length > 0) this.expect(",", `"," or "${close}"`);
      items.push(item());
    }
    this.offset++;
    return items;
  }

  private entry(depth: number): [string, Json] {
    if (this.peek() !== '"') this.unexpected("a key in double quotes");
    const key = this.string();
    this.expect(":", '":"');
    return [key, this.value(depth)];
  }

  private string(): string {
    const start = this.offset++;
    for (;;) {
      STRING_STOP.lastIndex = this.offset;
      const stop = STRING_STOP.exec(this.text);
      if (!stop) throw new JsonSyntaxError("a string is not closed; it starts", start);
      this.offset = stop.index;
      if (stop[0] === '"') return JSON.parse(this.text.slice(start, ++this.offset));
      if (stop[0] !== "\\") this.fail("a string holds a raw line break, tab or control character");
      ESCAPE.lastIndex = this.offset;
      if (!ESCAPE.test(this.text)) this.fail("a backslash starts no valid escape");
      this.offset = ESCAPE.lastIndex;
    }
  }

  private scalar(): Json {
    NUMBER.lastIndex = this.offset;
    const match = NUMBER.exec(this.text);
    if (match) {
      const [spelling, fraction, exponent] = match;
      const isFloat = Boolean(fraction || exponent);
      if (!isFloat && spelling.length > MAX_INTEGER_DIGITS)
        this.fail(`an integer has over ${MAX_INTEGER_DIGITS} digits`);
      this.offset += spelling.length;
      const number = Number(spelling);
      if (isFloat) return float(number);
      // Adding zero turns "-0" into Python's 0.
      return Number.isSafeInteger(number) ? number + 0 : BigInt(spelling);
    }
    const word = WORDS.find(([spelling]) => this.text.startsWith(spelling, this.offset));
    if (!word) return this.unexpected("a value");
    this.offset += word[0].length;
    return word[1];
  }

  private peek(): string | undefined {
    for (; ; this.offset++) {
      const character = this.text[this.offset];
      if (character !== " " && character !== "\n" && character !== "\r" && character !== "\t") return character;
    }
  }

  private expect(character: string, description: string): void {
    if (this.peek() !== character) this.unexpected(description);
    this.offset++;
  }

  private unexpected(expected: string): never {
    const found = this.text.codePointAt(this.offset);
    const description = found === undefined ? "the end of the text" : JSON.stringify(String.fromCodePoint(found));
    return this.fail(`expected ${expected} but found ${description}`);
  }

  private fail(reason: string): never {
    throw new JsonSyntaxError(reason, this.offset);
  }
}
