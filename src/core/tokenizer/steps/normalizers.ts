import { ReplaceNormalizer } from "@huggingface/tokenizers";
import { spell } from "../byte-spelling";
import { CharacterMap } from "../sentencepiece/character-map";
import type { Step } from "../tokenizer-json";
import { classSource, type UnicodeClass } from "../unicode/classes";
import { normalizeAsRust } from "../unicode/normalize";
import { withRustClasses } from "./regex";

export type Normalize = (text: string) => string;

export const unicodeForms = ["NFC", "NFD", "NFKC", "NFKD"];

export function createNormalizer(steps: readonly Step[]): Normalize {
  return chain(steps.map(createStep));
}

function chain(steps: Normalize[]): Normalize {
  return (text) => steps.reduce((result, step) => step(result), text);
}

function replacing(pattern: RegExp, replacement: string): Normalize {
  return (text) => text.replace(pattern, replacement);
}

function anyOf(name: UnicodeClass): RegExp {
  return new RegExp(`[${classSource(name)}]`, "gu");
}

/** Rust lowers each character alone, so a last `Σ` becomes `σ`. */
function lowercase(): Normalize {
  const cased = anyOf("hasLowercase");
  return (text) => text.replace(cased, (character) => character.toLowerCase());
}

function createStep(step: Step): Normalize {
  if (unicodeForms.includes(step.type)) return (text) => normalizeAsRust(text, step.type);
  switch (step.type) {
    case "Replace": {
      const pattern = withRustClasses(new ReplaceNormalizer(step as never).pattern);
      return (text) => text.replace(pattern, () => step.content ?? "");
    }
    case "Prepend":
      return (text) => (text === "" ? text : (step.prepend ?? "") + text);
    case "Lowercase":
      return lowercase();
    case "StripAccents":
      return replacing(anyOf("accent"), "");
    case "Strip":
      return chain([
        ...(step.strip_left ? [replacing(/^\p{White_Space}+/u, "")] : []),
        ...(step.strip_right ? [replacing(/(?<!\p{White_Space})\p{White_Space}+$/u, "")] : []),
      ]);
    case "ByteLevel":
      return spell;
    case "Nmt":
      return chain([
        // biome-ignore lint/suspicious/noControlCharactersInRegex: this step exists to remove them
        replacing(/[\x01-\x08\v\x0e-\x1f\x7f\x8f\x9f]/g, ""),
        replacing(/[\t\n\f\r\u1680\u200b-\u200f\u2028\u2029\u2581\ufeff\ufffd]/g, " "),
      ]);
    case "Precompiled": {
      if (!step.precompiled_charsmap) return (text) => text;
      const map = new CharacterMap(Buffer.from(step.precompiled_charsmap, "base64"));
      return (text) => map.normalizeAsRust(text);
    }
    case "BertNormalizer": {
      const inFull = chain(bertSteps(step));
      const inAscii = (run: string): string => (step.lowercase ? run.toLowerCase() : run);
      return (text) => (/[^ -~]/.test(text) ? inFull(text) : inAscii(text));
    }
    default:
      throw new Error(`its normalizer ${step.type} is not supported`);
  }
}

function bertSteps(step: Step): Normalize[] {
  const steps: Normalize[] = [];
  if (step.clean_text) steps.push(replacing(anyOf("bertControl"), ""), replacing(/[^\P{White_Space} ]/gu, " "));
  if (step.handle_chinese_chars) steps.push(replacing(anyOf("bertChinese"), " $& "));
  if (step.strip_accents ?? step.lowercase) steps.push(createStep({ type: "NFD" }), replacing(anyOf("bertAccent"), ""));
  if (step.lowercase) steps.push(lowercase());
  return steps;
}
