// Tokens in the form that the token view draws.
import { isUtf8 } from "node:buffer";
import type { TokenSequence } from "../../contracts/preview";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";

interface TokenDisplay {
  /** `[id, spelling]` as JSON. */
  spellingPair: string;
  bytes: Uint8Array;
  /** Absent for a token that is not whole characters. */
  text?: string;
  /** Added tokens of white space alone count as text. */
  isAdded: boolean;
  /** The last call that met this token. */
  lastCall: number;
}

const displays = new WeakMap<Tokenizer, Map<number, TokenDisplay>>();
let numCalls = 0;

function displayOf(tokenizer: Tokenizer, id: number): TokenDisplay {
  const spelling = tokenizer.idToToken(id);
  const spellingPair = JSON.stringify([id, spelling ?? "not in this vocabulary"]);
  // A trainer's own ids may come from another tokenizer.
  if (spelling === undefined) return { spellingPair, bytes: Buffer.from(`‹${id}›`), isAdded: true, lastCall: 0 };
  const isAdded = tokenizer.addedTokens.some((token) => token.id === id);
  const bytes = isAdded ? Buffer.from(spelling) : tokenizer.tokenBytes(id);
  const text = isUtf8(bytes) ? Buffer.from(bytes).toString() : undefined;
  return { spellingPair, bytes, text, isAdded: isAdded && spelling.trim() !== "", lastCall: 0 };
}

export function describeTokens(
  tokenizer: Tokenizer,
  ids: Uint32Array,
): Pick<TokenSequence, "ids" | "text" | "bounds" | "spellings" | "addedIds"> {
  const known = displays.get(tokenizer) ?? new Map<number, TokenDisplay>();
  displays.set(tokenizer, known);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const call = ++numCalls;
  const bounds = new Uint32Array(ids.length + 1);
  const addedIds: number[] = [];
  const spellings: string[] = [];
  let text = "";
  let mayBeInCharacter = false;
  for (let index = 0; index < ids.length; index++) {
    const id = ids[index];
    let display = known.get(id);
    if (!display) {
      display = displayOf(tokenizer, id);
      known.set(id, display);
    }
    if (display.lastCall !== call) {
      display.lastCall = call;
      spellings.push(display.spellingPair);
      if (display.isAdded) addedIds.push(id);
    }
    const piece =
      display.text === undefined || mayBeInCharacter ? decoder.decode(display.bytes, { stream: true }) : display.text;
    mayBeInCharacter = display.text === undefined;
    text += piece;
    bounds[index + 1] = text.length;
  }
  return { ids: ids.slice(), text, bounds, spellings: `[${spellings.join()}]`, addedIds };
}
