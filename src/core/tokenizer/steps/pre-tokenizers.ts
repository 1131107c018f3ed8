// The library translates the patterns. Its own splitting knows two of Rust's five behaviours, so that part is here.
import { SplitPreTokenizer } from "@huggingface/tokenizers";
import { spell } from "../byte-spelling";
import { splitPatterns } from "../patterns";
import { prependSchemeOf, type Step } from "../tokenizer-json";
import { classSource } from "../unicode/classes";
import { withRustClasses } from "./regex";

/** Splits a text into words. `isFirst` says that it begins where the whole text does. */
export type PreTokenize = (text: string, isFirst: boolean) => string[];

export function createPreTokenizer(steps: readonly Step[]): PreTokenize {
  return steps.map(createStep).reduce(
    (before, step) => (text, isFirst) => {
      const words: string[] = [];
      for (const word of before(text, isFirst)) {
        for (const part of step(word, isFirst && words.length === 0 && text.startsWith(word))) words.push(part);
      }
      return words;
    },
    (text) => [text],
  );
}

function compile(pattern: Step["pattern"]): RegExp {
  return withRustClasses(new SplitPreTokenizer({ type: "Split", pattern, invert: true } as never).pattern);
}

function matching(pattern: RegExp): PreTokenize {
  return (text) => text.match(pattern) ?? [];
}

function createStep(step: Step): PreTokenize {
  switch (step.type) {
    case "Split":
      return splitting(compile(step.pattern), step.behavior, step.invert);
    case "ByteLevel": {
      const split = step.use_regex === false ? undefined : compile({ Regex: splitPatterns.gpt2 });
      return (text) => {
        const spaced = step.add_prefix_space && !text.startsWith(" ") ? ` ${text}` : text;
        return (split ? (spaced.match(split) ?? []) : [spaced]).map(spell);
      };
    }
    case "Metaspace":
      return metaspace(step);
    case "Whitespace": {
      const word = classSource("word");
      return matching(new RegExp(`[${word}]+|[^${word}\\p{White_Space}]+`, "gu"));
    }
    case "WhitespaceSplit":
      return matching(/\P{White_Space}+/gu);
    case "BertPreTokenizer": {
      const punctuation = classSource("bertPunctuation");
      return matching(new RegExp(`[^\\p{White_Space}${punctuation}]+|[${punctuation}]`, "gu"));
    }
    case "Punctuation":
      return splitting(new RegExp(`[${classSource("bertPunctuation")}]`, "gu"), step.behavior);
    case "Digits":
      return splitting(new RegExp(`[${classSource("numeric")}]${step.individual_digits ? "" : "+"}`, "gu"));
    case "CharDelimiterSplit":
      return splitting(compile({ String: step.delimiter }), "Removed");
    case "FixedLength":
      return matching(new RegExp(`.{1,${Number(step.length ?? 5)}}`, "gsu"));
    default:
      throw new Error(`its pre-tokenizer ${step.type} is not supported`);
  }
}

function metaspace(step: Step): PreTokenize {
  const { replacement = "▁", split = true } = step;
  const scheme = prependSchemeOf(step);
  const cut = splitting(compile({ String: replacement }), "MergedWithNext");
  return (text, isFirst) => {
    const prepends = scheme === "always" || (scheme === "first" && isFirst);
    let marked = text.includes(" ") ? text.replaceAll(" ", () => replacement) : text;
    const isOneWord = !split || !marked.includes(replacement, 1);
    if (prepends && !marked.startsWith(replacement)) marked = replacement + marked;
    return isOneWord ? [marked] : cut(marked, isFirst);
  };
}

function splitting(pattern: RegExp, behavior = "Isolated", invert = false): PreTokenize {
  return (text) => {
    const parts: { text: string; isMatch: boolean }[] = [];
    let done = 0;
    for (const { 0: match, index } of text.matchAll(pattern)) {
      if (done < index) parts.push({ text: text.slice(done, index), isMatch: invert });
      parts.push({ text: match, isMatch: !invert });
      done = index + match.length;
    }
    if (done < text.length) parts.push({ text: text.slice(done), isMatch: invert });

    const words: string[] = [];
    parts.forEach(({ text: part, isMatch }, index) => {
      const previous = parts[index - 1]?.isMatch;
      const joinsPrevious =
        (behavior === "Contiguous" && previous === isMatch) ||
        (behavior === "MergedWithPrevious" && previous === false && isMatch) ||
        (behavior === "MergedWithNext" && previous === true && !isMatch);
      if (joinsPrevious) words[words.length - 1] += part;
      else if (behavior !== "Removed" || !isMatch) words.push(part);
    });
    return words.filter((word) => word !== "");
  };
}
