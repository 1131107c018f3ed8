import { join } from "node:path";
import { Tokenizer as RustTokenizer } from "tokenizers";
import { createTokenizer, loadTokenizerSpec } from "../../../src/core/tokenizer/load";
import { repository } from "../../support/files";

export const assetsFolder = join(repository, "dist/assets");

export const loadSpec = (path, cacheFolder = undefined) =>
  loadTokenizerSpec(path === undefined ? undefined : { name: path, path }, { assetsFolder, cacheFolder });

export const load = async (path) => createTokenizer(await loadSpec(path));

/** Rust `tokenizers` itself, with the file's truncation and padding off. */
export function rustTokenizer(file) {
  const rust = RustTokenizer.fromFile(file);
  rust.disableTruncation();
  rust.disablePadding();
  return rust;
}

/** The first few texts whose ids, by any of the three ways to ask, are not the expected ones. */
export function mismatches(tokenizer, texts, expectedIds) {
  const differs = (text, index) =>
    tokenizer.encode(text).join() !== expectedIds[index].join() ||
    tokenizer.encodeWithSpans(text).ids.join() !== expectedIds[index].join() ||
    tokenizer.count(text) !== expectedIds[index].length;
  return texts
    .filter(differs)
    .sort((a, b) => a.length - b.length)
    .slice(0, 3)
    .map((text) => JSON.stringify(text.slice(0, 200)));
}

export async function mismatchesWithRust(tokenizer, rust, texts) {
  const encodings = await rust.encodeBatch(texts, { addSpecialTokens: false });
  return mismatches(
    tokenizer,
    texts,
    encodings.map((encoding) => encoding.getIds()),
  );
}

/** A few of a tokenizer's added tokens, of each kind that it has. */
export function someAddedTokens({ addedTokens }) {
  const kinds = new Map(addedTokens.map((token) => [`${token.content[0]}${token.special}${token.normalized}`, token]));
  return [...addedTokens.slice(0, 3), ...kinds.values()].map(({ content }) => content);
}
