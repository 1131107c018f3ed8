import type { EngineParts, ScoresPlan } from "../compiled";
import { floatsOf } from "../image";
import { mergeSymbols } from "../models/merge";
import { fallbackIds } from "../models/word-models";
import { createSectionEngine } from "../sections";
import type { Engine } from "../tokenizer";

/** llama.cpp's SentencePiece, for the vocabularies that the fast engine does not take. */
export function createScoresEngine({ addsSpace }: ScoresPlan, parts: EngineParts): Engine {
  const scores = floatsOf(parts.image, "scores");
  const idOf = (token: string): number | undefined => parts.vocabulary.id(token);
  return createSectionEngine(parts, {
    normalize: (text) => (addsSpace ? "▁" : "") + text.replaceAll(" ", "▁"),
    append(ids, text) {
      const pieces = mergeSymbols([...text], (left, right) => {
        const id = idOf(left + right);
        return id === undefined ? undefined : { rank: -scores[id], merged: left + right };
      });
      for (const piece of pieces) ids.push(...[idOf(piece) ?? fallbackIds(piece, idOf) ?? []].flat());
    },
  });
}
