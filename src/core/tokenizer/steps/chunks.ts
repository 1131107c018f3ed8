// Where a text can be cut, before any step has run, so that each chunk gives alone the ids that it has in its place.
import type { StepsPlan } from "../compiled";
import type { AddedTokenRule, Step } from "../tokenizer-json";
import { type Normalize, unicodeForms } from "./normalizers";
import type { PreTokenize } from "./pre-tokenizers";

/** A cut goes between a `solid` character and a `separator`. A `clinging` one counts as what stands before it. */
export const Role = { solid: 1, separator: 2, clinging: 3, other: 4 } as const;

const BY_CHARACTER = [...unicodeForms, "Lowercase", "StripAccents", "Nmt", "Precompiled", "BertNormalizer"];
const AT_WHITESPACE = ["BertPreTokenizer", "Whitespace", "WhitespaceSplit"];
const SPACE = /[\p{White_Space}▁]/u;
/** These may be normalized together with the character before them. */
const CLINGING = /[\p{M}\p{Cf}\p{Lm}\p{Sk}\u0e33\u0eb3]/u;

const splitsAtMarks = (step?: Step): boolean =>
  step?.type === "Metaspace" && step.split !== false && (step.replacement ?? "▁") === "▁";

/** Whether a normalizer never looks from a word into the white space after it. */
function staysInWords({ type, pattern, content = "", strip_left }: Step, [first, second]: Step[]): boolean {
  if (type === "Strip") return !strip_left;
  if (type !== "Replace") return BY_CHARACTER.includes(type);
  if (pattern?.String !== undefined)
    return pattern.String !== "" && content !== "" && !SPACE.test(pattern.String + content);
  const marksSplit = splitsAtMarks(first) || (first.type === "WhitespaceSplit" && splitsAtMarks(second));
  return (
    [" {2,}", String.raw`\s+`].includes(pattern?.Regex ?? "") && (content === " " || (content === "▁" && marksSplit))
  );
}

/** The role of each UTF-16 unit, or nothing for a tokenizer whose words may depend on their neighbours. */
export function rolesFor(
  { normalizers, preTokenizers }: StepsPlan,
  added: AddedTokenRule[],
  steps: { normalize: Normalize; preTokenize: PreTokenize },
): ((unit: number) => number) | undefined {
  const { normalize, preTokenize } = steps;
  const [first] = preTokenizers;
  if (!first || !(AT_WHITESPACE.includes(first.type) || splitsAtMarks(first))) return undefined;
  if (added.some((token) => token.normalized) || !normalizers.every((step) => staysInWords(step, preTokenizers)))
    return undefined;
  const wordsOf = (text: string): string[] => preTokenize(normalize(text), false);
  const separates = (space: string): boolean =>
    wordsOf(`a${space}a`).join("\0") === [...wordsOf("a"), ...wordsOf(`${space}a`)].join("\0") &&
    SPACE.test(normalize(`a${space}a`));
  return (unit) => {
    const character = String.fromCharCode(unit);
    if (character === " " || character === "\n") return separates(character) ? Role.separator : Role.other;
    const normalized = character.isWellFormed() ? normalize(`${character}a`) : " ";
    if (SPACE.test(character + normalized)) return Role.other;
    return CLINGING.test(character) || normalized.length < 2 ? Role.clinging : Role.solid;
  };
}
