// The tokenizer as a trainer changes it before it reads a row.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../../contracts/errors";
import type { JobEnvironment } from "../../contracts/process";
import { createTokenizer, loadTokenizerSpec, type TokenizerSpec } from "../../core/tokenizer/load";
import type { TokenEdits } from "../../core/trainers/profile";
import { digestOf } from "../../io/digest";
import { pruneFolder } from "../../io/prune";

const CACHE_SIZE_IN_BYTES = 5e8;

type Additions = NonNullable<TokenEdits["add"]>;

export async function editTokens(
  spec: TokenizerSpec,
  { add = [], named = {} }: TokenEdits,
  environment: JobEnvironment,
): Promise<TokenizerSpec> {
  if (add.length + Object.keys(named).length === 0) return spec;
  const known = new Set(spec.description.addedTokens.map(({ content }) => content));
  const additions = [...add, ...Object.values(named).map((content) => ({ content, special: true }))].filter(
    ({ content }) => content !== "" && !known.has(content) && known.add(content),
  );
  const edited = additions.length > 0 ? await withAdded(spec, additions, environment) : spec;
  const eos = named.eos_token === undefined ? undefined : (await createTokenizer(edited)).tokenToId(named.eos_token);
  // transformers' Trainer adds a new eos token to the generation config.
  const stopIds = [...new Set([eos ?? [], spec.config.stopIds].flat())];
  return {
    ...edited,
    config: { ...spec.config, specialTokens: { ...spec.config.specialTokens, ...named }, stopIds },
    fingerprint: digestOf([spec.fingerprint, additions, named]),
  };
}

/** The new tokenizer.json goes into the cache, so that its tables are built once. */
async function withAdded(spec: TokenizerSpec, tokens: Additions, environment: JobEnvironment): Promise<TokenizerSpec> {
  if (!spec.file?.endsWith(".json")) {
    throw new InputError({
      code: "bad-tokenizer",
      message: `The trainer adds ${JSON.stringify(tokens[0].content)} to the tokenizer, which Tokenloom can do only to a tokenizer.json.`,
      fix: "Give the tokenizer that the trainer saves, or the model's tokenizer.json.",
      action: { kind: "set-option", option: "tokenizer" },
      at: { file: spec.info.name },
    });
  }
  const folder = join(environment.cacheFolder, "edited-tokenizers");
  const path = join(folder, `${digestOf([spec.fingerprint, tokens])}.tokenizer`);
  if (!existsSync(path)) {
    const json = JSON.parse((await readFile(spec.file, "utf8")).replace(/^\ufeff/, ""));
    // Loading numbers them, as Rust does.
    const entries = tokens.map(({ content, special, normalized = !special }) => ({ content, special, normalized }));
    const draft = `${path}.${randomUUID()}.tmp`;
    await mkdir(folder, { recursive: true });
    await writeFile(draft, JSON.stringify({ ...json, added_tokens: [...(json.added_tokens ?? []), ...entries] }));
    await rename(draft, path);
    await pruneFolder(folder, CACHE_SIZE_IN_BYTES);
  }
  const { description, image, machine, info } = await loadTokenizerSpec({ name: spec.info.name, path }, environment);
  return { ...spec, description, image, machine, info: { ...info, built_in: spec.info.built_in } };
}
