// The added tokens that a tokenizer has once transformers has loaded it.
import type { AddedTokenRule } from "../tokenizer-json";
import type { AutoClass } from "./class-of";
import { type AutoSettings, STANDARD_NAMES, type TokenEntry } from "./settings";

/** The named tokens with the class's defaults, in the order in which they are added. */
export function namedEntries({ named }: AutoSettings, autoClass: AutoClass | undefined): Map<string, TokenEntry> {
  const entries = new Map<string, TokenEntry>();
  for (const name of [...STANDARD_NAMES, ...Object.keys(named)]) {
    const content = autoClass?.tokens?.[name];
    const entry = named[name] === undefined && content !== undefined ? { content, special: true } : named[name];
    if (entry) entries.set(name, entry);
  }
  return entries;
}

/**
 * In the order of their adding, which decides their ids; a later entry for the same text changes only its flags.
 * `inFile` are those of the vocabulary's own file.
 */
export function loadedTokens(
  inFile: AddedTokenRule[],
  settings: AutoSettings,
  autoClass: AutoClass | undefined,
): AddedTokenRule[] {
  const { decoder, olderTokens, extra = [] } = settings;
  const byId = new Map<number, TokenEntry>(
    decoder ?? [...olderTokens, ...inFile.map((token) => [token.id, token] as const)],
  );
  // A class that rebuilds starts with none, so for it the config can also rename a token or take one away.
  const tokens: TokenEntry[] = [
    ...(autoClass?.rebuilds ? [] : inFile),
    ...[...byId].sort(([a], [b]) => a - b).map(([, token]) => token),
  ];
  const named = [...namedEntries(settings, autoClass).values()];
  const known = new Set(tokens.map(({ content }) => content));
  const special = [...named, ...extra];
  for (const entry of special) {
    if (!known.has(entry.content)) tokens.push(entry);
    known.add(entry.content);
  }
  // Qwen 2 adds its special tokens once more, with no flags.
  if (autoClass?.pipeline === "Qwen2Tokenizer")
    tokens.push(...special.map(({ content }) => ({ content, special: true })));
  const isNamed = new Set(named.map(({ content }) => content));
  return tokens.map((token) => {
    const special = token.special === true || isNamed.has(token.content);
    return { ...token, id: 0, special, normalized: token.normalized ?? !special };
  });
}
