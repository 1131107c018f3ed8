// axolotl finds a turn by rendering the conversation again with a placeholder for it, and taking what differs.

import type { TokenRange } from "../../encode/encoder";
import { tokensOf } from "../../encode/mask";
import type { Spans } from "../../tokenizer/tokenizer";

/** Its two placeholders begin and end with these characters, which decide the range where a row's text has them too. */
const PLACEHOLDERS = ["[[placeholder]]", "zzplaceholderzz"];

/** `render` gives the conversation's text with a placeholder in the turn. Gives nothing if the turn prints nothing. */
export function findTurn(text: string, spans: Spans, render: (placeholder: string) => string): TokenRange | undefined {
  let [start, end] = [text.length, 0];
  for (const placeholder of PLACEHOLDERS) {
    const other = render(placeholder);
    const at = other.indexOf(placeholder);
    const tail = at < 0 ? 0 : other.length - other.lastIndexOf(placeholder) - placeholder.length;
    const limit = Math.min(text.length, other.length);
    // Comparing whole slices is much faster than a loop, and the text around the placeholder seldom differs.
    let prefix = at > 0 && text.slice(0, at) === other.slice(0, at) ? at : 0;
    while (prefix < limit && text.charCodeAt(prefix) === other.charCodeAt(prefix)) prefix++;
    let suffix = tail > 0 && tail <= limit - prefix && text.slice(-tail) === other.slice(-tail) ? tail : 0;
    while (
      suffix < limit - prefix &&
      text.charCodeAt(text.length - 1 - suffix) === other.charCodeAt(other.length - 1 - suffix)
    )
      suffix++;
    start = Math.min(start, prefix);
    end = Math.max(end, text.length - suffix);
    // The second placeholder only shows what the edges of the first have hidden.
    if (at >= 0 && prefix <= at && suffix <= tail && prefix + suffix < limit) break;
  }
  return start < end ? tokensOf([{ start, end }], spans)[0] : undefined;
}
