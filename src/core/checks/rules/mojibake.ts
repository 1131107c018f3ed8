import { isUtf8 } from "node:buffer";
import { stringsAt } from "../edits";
import type { Passage } from "../passages";
import { defineRule, quote, type Report } from "../rule";

/** What Windows-1252 makes of the bytes 0x80 to 0x9F. Latin-1 leaves them as control characters. */
const WINDOWS = "€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ";
const TAIL = `[\u0080-\u00bf${WINDOWS}]`;
/** UTF-8 sequences, each byte read as a character. */
const GARBLED = new RegExp(`(?:[Â-ß]${TAIL}|[à-ï]${TAIL}{2}|[ð-ô]${TAIL}{3})+`, "g");
const SUSPECT = new RegExp(`[Â-ô]${TAIL}|\ufffd`);

export default defineRule({
  code: "mojibake",
  rank: 90,
  severity: "warning",
  summary: "The text was decoded with the wrong encoding",
  why: "The model learns to write the garbled characters.",
  fix: "Read the source as UTF-8 again, or drop the row.",
  example({ passages }, report) {
    for (const passage of passages) checkPassage(passage, report);
  },
  repairs: "Decodes a string again that was garbled as a whole.",
  repair: ({ columns }) =>
    columns
      .flatMap((column) => stringsAt(column))
      .flatMap(({ steps, value }) => {
        const to = SUSPECT.test(value) ? mended(value) : value;
        return to === value ? [] : [{ steps, to, what: "Decoded the text again, as UTF-8." }];
      }),
});

/** Only a text that was garbled as a whole can be mended with certainty. It may have been garbled several times. */
function mended(text: string): string {
  const whole = firstGarbled(text) && decodeAgain(text);
  return whole === undefined || whole.includes("\ufffd") ? text : mended(whole);
}

function firstGarbled(text: string): { garbled: string; meant: string } | undefined {
  for (const { 0: garbled, index } of text.matchAll(GARBLED)) {
    const meant = decodeAgain(garbled);
    if (
      meant !== undefined &&
      isUnlikelyText(garbled, meant, text[index - 1] ?? "", text[index + garbled.length] ?? "")
    )
      return { garbled, meant };
  }
  return undefined;
}

function checkPassage({ text, place }: Passage, report: Report): void {
  if (!SUSPECT.test(text)) return;
  const found = firstGarbled(text);
  if (found) {
    const to = text.length <= 10_000 ? mended(text) : text;
    report({
      what: `${quote(found.garbled)} looks like ${quote(found.meant)} in UTF-8, read as Windows-1252.`,
      place,
      ...(to !== text && { replacement: { from: text, to } }),
    });
    return;
  }
  const lost = text.indexOf("\ufffd");
  if (lost < 0) return;
  const around = quote(text.slice(Math.max(0, lost - 12), lost + 12).toWellFormed());
  report({ what: `A character was lost in decoding and became U+FFFD, in ${around}.`, place });
}

function decodeAgain(text: string): string | undefined {
  const bytes = Buffer.alloc(text.length);
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    const byte = code < 0x100 ? code : 0x80 + WINDOWS.indexOf(text[index]);
    if (code >= 0x100 && byte < 0x80) return undefined;
    bytes[index] = byte;
  }
  return isUtf8(bytes) ? bytes.toString() : undefined;
}

/** Real text has such sequences too: an accented last letter before a quote, as in „groß“, “IRMÃ” and « été ». */
function isUnlikelyText(garbled: string, meant: string, before: string, after: string): boolean {
  if ([...meant].length > 1 || /^(?:â€|ðŸ|ï[»¿]|Â)|[\u0080-\u009f]/.test(garbled)) return true;
  const isWordEnd = /\p{L}/u.test(before) && !/\p{L}/u.test(after);
  if (garbled[0] === "Ã") return !(isWordEnd && /\p{Lu}/u.test(before));
  if (/^[ÄÅ]/.test(garbled)) return /\p{Ll}/u.test(before) || (/\p{Ll}/u.test(after) && !/[\u00a0’–—­]/.test(garbled));
  // An arrow, a sign or a Greek letter that stands alone.
  return /^[âÎÏ]/.test(garbled) && !/\p{L}/u.test(before);
}
