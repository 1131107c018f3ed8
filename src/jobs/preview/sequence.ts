// Tokens in the form that the token view draws.
import { isUtf8 } from "node:buffer";
import type { TokenSequence } from "../../contracts/preview";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";

interface Face {
  spelling: string;
  bytes: Uint8Array;
  /** Absent for a token that is not whole characters. */
  text?: string;
  isAdded: boolean;
}

const faces = new WeakMap<Tokenizer, Map<number, Face>>();

function faceOf(tokenizer: Tokenizer, id: number): Face {
  const spelling = tokenizer.idToToken(id);
  // A trainer's own ids may come from another tokenizer.
  if (spelling === undefined)
    return { spelling: "not in this vocabulary", bytes: Buffer.from(`‹${id}›`), isAdded: true };
  const isAdded = tokenizer.addedTokens.some((token) => token.id === id);
  const bytes = isAdded ? Buffer.from(spelling) : tokenizer.tokenBytes(id);
  return { spelling, bytes, text: isUtf8(bytes) ? Buffer.from(bytes).toString() : undefined, isAdded };
}

export function describeTokens(
  tokenizer: Tokenizer,
  ids: Uint32Array,
): Pick<TokenSequence, "ids" | "pieces" | "spellings" | "addedIds"> {
  const known = faces.get(tokenizer) ?? new Map<number, Face>();
  faces.set(tokenizer, known);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const spellings: Record<number, string> = {};
  const addedIds: number[] = [];
  let mayBeInCharacter = false;
  const pieces = Array.from(ids, (id) => {
    const face = known.get(id) ?? faceOf(tokenizer, id);
    if (spellings[id] === undefined) {
      known.set(id, face);
      spellings[id] = face.spelling;
      if (face.isAdded && face.spelling.trim() !== "") addedIds.push(id);
    }
    const piece =
      face.text === undefined || mayBeInCharacter ? decoder.decode(face.bytes, { stream: true }) : face.text;
    mayBeInCharacter = face.text === undefined;
    return piece;
  });
  return { ids: Array.from(ids), pieces, spellings, addedIds };
}
