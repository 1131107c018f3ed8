/** The group of a text with no letters. */
export const NO_SCRIPT = "Common";

const NAMED =
  `Latin Han Cyrillic Arabic Devanagari Hiragana Katakana Hangul Greek Hebrew Thai Bengali Tamil Telugu Kannada
  Malayalam Gujarati Gurmukhi Oriya Sinhala Lao Khmer Myanmar Tibetan Georgian Armenian Ethiopic Mongolian`.split(
    /\s+/,
  );
export const SCRIPTS = [NO_SCRIPT, ...NAMED, "Other"];

/** Written with no spaces, so white space says nothing about their words. */
export const UNSPACED = new Set(["Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"]);

const PATTERNS = [
  /[\p{Script=Common}\p{Script=Inherited}]/u,
  ...NAMED.map((name) => new RegExp(`\\p{Script=${name}}`, "u")),
  /\p{Assigned}/u,
];
const SPACE = 255;
/** Filled as characters are met: an index into `SCRIPTS` plus one, or `SPACE`. */
const classes = new Uint8Array(0x110000);

function classify(point: number): number {
  const character = String.fromCodePoint(point);
  if (/\p{White_Space}/u.test(character)) return SPACE;
  const index = PATTERNS.findIndex((pattern) => pattern.test(character));
  return Math.max(index, 0) + 1;
}

/** A stretch of one script. It starts where the one before it ends. */
export interface ScriptRun {
  /** An index into `SCRIPTS`. */
  script: number;
  /** In UTF-16 units. */
  end: number;
  numBytes: number;
  /** The words, set apart by white space, that end in it. */
  numWords: number;
}

/** Spaces, digits and punctuation go with the script before them; at the start of a text, with the first script. */
export function scriptRuns(text: string): ScriptRun[] {
  const runs: ScriptRun[] = [];
  let script = 0;
  let numBytes = 0;
  let numWords = 0;
  let inWord = false;
  for (let at = 0; at < text.length; at++) {
    const point = text.codePointAt(at) as number;
    classes[point] ||= classify(point);
    const found = classes[point];
    if (found === SPACE) {
      if (inWord) numWords++;
    } else if (found !== 1 && found - 1 !== script) {
      if (script !== 0) {
        runs.push({ script, end: at, numBytes, numWords });
        numBytes = numWords = 0;
      }
      script = found - 1;
    }
    inWord = found !== SPACE;
    numBytes += point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    if (point > 0xffff) at++;
  }
  if (text.length > 0) runs.push({ script, end: text.length, numBytes, numWords: numWords + (inWord ? 1 : 0) });
  return runs;
}
