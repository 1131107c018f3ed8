// The tokenizer as a trainer changes it before it reads a row.
import type { JobEnvironment } from "../../contracts/process";
import { createTokenizer, loadTokenizerSpec, type TokenizerSpec } from "../../core/tokenizer/load";
import type { TokenEdits } from "../../core/trainers/profile";
import { digestOf } from "../../io/digest";

export async function editTokens(
  spec: TokenizerSpec,
  { add = [], named = {}, rebuildAs }: TokenEdits,
  environment: JobEnvironment,
): Promise<TokenizerSpec> {
  const { autoClass, difference } = spec.description;
  const rebuilds = rebuildAs !== undefined && (difference !== undefined || autoClass?.name !== rebuildAs);
  if (add.length + Object.keys(named).length === 0 && !rebuilds) return spec;
  const known = new Set(spec.description.addedTokens.map(({ content }) => content));
  // To add a token again takes its flags away, such as the one with which it swallows the white space after it.
  for (const { content, lstrip, rstrip, single_word } of spec.description.addedTokens) {
    if ((lstrip || rstrip || single_word) && add.some((token) => token.content === content)) known.delete(content);
  }
  const moreTokens = [...add, ...Object.values(named).map((content) => ({ content, special: true }))]
    .filter(({ content }) => content !== "" && !known.has(content) && known.add(content))
    .map((token) => ({ normalized: !token.special, ...token }));
  const edited =
    moreTokens.length > 0 || rebuilds
      ? await loadTokenizerSpec(spec.source, environment, undefined, { more: moreTokens, rebuildAs })
      : spec;
  const eos = named.eos_token === undefined ? undefined : (await createTokenizer(edited)).tokenToId(named.eos_token);
  // transformers' Trainer adds a new eos token to the generation config.
  const stopIds = [...new Set([eos ?? [], spec.config.stopIds].flat())];
  return {
    ...edited,
    config: { ...spec.config, specialTokens: { ...spec.config.specialTokens, ...named }, stopIds },
    fingerprint: digestOf([spec.fingerprint, moreTokens, named, rebuildAs]),
  };
}
