// Tokens in the form that the token view draws.
import { isUtf8 } from "node:buffer";
import type { TokenSequence } from "../../contracts/preview";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";

interface Face {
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

const faces = new WeakMap<Tokenizer, Map<number, Face>>();
let numCalls = 0;

function faceOf(tokenizer: Tokenizer, id: number): Face {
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
  const known = faces.get(tokenizer) ?? new Map<number, Face>();
  faces.set(tokenizer, known);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const call = ++numCalls;
  const bounds = new Uint32Array(ids.length + 1);
  const addedIds: number[] = [];
  const spellings: string[] = [];
  let text = "";
  let mayBeInCharacter = false;
  for (let index = 0; index < ids.length; index++) {
    const id = ids[index];
    let face = known.get(id);
    if (!face) {
      face = faceOf(tokenizer, id);
      known.set(id, face);
    }
    if (face.lastCall !== call) {
      face.lastCall = call;
      spellings.push(face.spellingPair);
      if (face.isAdded) addedIds.push(id);
    }
    const piece =
      face.text === undefined || mayBeInCharacter ? decoder.decode(face.bytes, { stream: true }) : face.text;
    mayBeInCharacter = face.text === undefined;
    text += piece;
    bounds[index + 1] = text.length;
  }
  return { ids: ids.slice(), text, bounds, spellings: `[${spellings.join()}]`, addedIds };
}
