import { createHash } from "node:crypto";
import { join } from "node:path";
import type { Problem } from "../../contracts/problem";
import type { TokenizerInfo } from "../../contracts/tokenizer";
import { type AutoSettings, autoSettingsOf } from "./auto/settings";
import type { Compiled, EngineParts, Loaded } from "./compiled";
import { interpretConfig, loadingWarnings } from "./config";
import { noConfigFiles, readConfigFiles } from "./config-files";
import { bytesOfToken, decodeTokens } from "./decode";
import { createFastEngine } from "./fast/engine";
import { engineModule, type Machine } from "./fast/wasm";
import { locateTokenizer, type Watch } from "./locate";
import { companionsOf, type Folders, tablesOfBytes, tablesOfFile } from "./tables-of";
import type { Engine, Tokenizer, TokenizerConfig } from "./tokenizer";
import { type Vocabulary, vocabularyIn } from "./vocabulary";

export type { Folders };

/** A loaded tokenizer. Send it to a worker thread as it is: its tables are shared, not copied. */
export interface TokenizerSpec extends Compiled {
  info: TokenizerInfo;
  config: TokenizerConfig;
  warnings: Problem[];
  /** Changes with anything that changes ids or `config`, and not with the path. */
  fingerprint: string;
  source?: TokenizerSource;
  /** Where its config files and chat template are. */
  folder?: string;
  /** Its vocabulary's file. */
  file?: string;
  /** For the fast engine. */
  machine?: Machine;
}

const builtInName = "o200k_base with ChatML";
const noSettings = autoSettingsOf(noConfigFiles);

export interface TokenizerSource {
  name: string;
  path: string;
  /** transformers treats some repositories by their name. */
  hubId?: string;
  /** Read a SentencePiece model as transformers converts it, so that special tokens in a text are matched. */
  convertsPieces?: boolean;
}

/** Loads a model's folder or a vocabulary's file; with no source, the built-in tokenizer. */
export async function loadTokenizerSpec(
  source: TokenizerSource | undefined,
  folders: Folders,
  watch: Watch = (path) => path,
  ofTrainer?: Pick<AutoSettings, "more" | "rebuildAs">,
): Promise<TokenizerSpec> {
  const location = await locateTokenizer(source?.path ?? join(folders.assetsFolder, "o200k-chatml"), watch);
  const files = location.folder === undefined ? noConfigFiles : await readConfigFiles(location.folder, watch);
  const settings = { ...autoSettingsOf(files, source?.hubId), convertsPieces: source?.convertsPieces || undefined };
  const companions = companionsOf(location, { ...(location.isForeign ? noSettings : settings), ...ofTrainer });
  const loaded = await tablesOfFile(location, companions, folders);
  const { description } = loaded;
  const config = interpretConfig(files, settings, description, lookUps(loaded).tokenToId);
  const contentHash = loaded.contentHash + (description.departure ? companions.digest : "");
  const spec = specOf({ ...loaded, contentHash }, config, source?.name ?? builtInName, folders);
  return {
    ...spec,
    source,
    file: location.file,
    folder: location.folder,
    info: { ...spec.info, built_in: source === undefined },
    warnings: loadingWarnings(description, { ...settings, ...ofTrainer }, location.file),
  };
}

/** A `tokenizer.json` or a SentencePiece model that is in memory, with no config files. `name` is for errors too. */
export async function tokenizerSpecFromBytes(
  bytes: Uint8Array,
  name: string,
  folders: Folders,
): Promise<TokenizerSpec> {
  const loaded = await tablesOfBytes({ file: name, bytes, settings: noSettings }, folders);
  const config = interpretConfig(noConfigFiles, noSettings, loaded.description, lookUps(loaded).tokenToId);
  return specOf(loaded, config, name, folders);
}

function specOf(
  { memory, contentHash, ...compiled }: Loaded,
  config: TokenizerConfig,
  name: string,
  folders: Folders,
): TokenizerSpec {
  const { description } = compiled;
  return {
    ...compiled,
    machine: memory && { module: engineModule(folders.assetsFolder), memory },
    info: { name, built_in: false, engine: description.engine, vocab_size: description.vocabSize },
    config,
    warnings: [],
    fingerprint: createHash("sha256").update(contentHash).update(JSON.stringify(config)).digest("hex"),
  };
}

function lookUps({
  description,
  image,
}: Compiled): { vocabulary: Vocabulary } & Pick<Tokenizer, "idToToken" | "tokenToId"> {
  const vocabulary = vocabularyIn(image);
  const addedById = new Map(description.addedTokens.map(({ id, content }) => [id, content]));
  const addedByContent = new Map(description.addedTokens.map(({ id, content }) => [content, id]));
  return {
    vocabulary,
    idToToken: (id) => addedById.get(id) ?? vocabulary.token(id),
    tokenToId: (token) => addedByContent.get(token) ?? vocabulary.id(token),
  };
}

const created = new WeakMap<TokenizerSpec, Promise<Tokenizer>>();

/** This thread's tokenizer for a spec. It is made once, so that its cache of words lasts. */
export function createTokenizer(spec: TokenizerSpec): Promise<Tokenizer> {
  const tokenizer = created.get(spec) ?? newTokenizer(spec);
  created.set(spec, tokenizer);
  return tokenizer;
}

async function newTokenizer(spec: TokenizerSpec): Promise<Tokenizer> {
  const { info, config, description } = spec;
  const { vocabulary, idToToken, tokenToId } = lookUps(spec);
  const { addedTokens, frames, unknownId, decoders } = description;
  const tokenBytes = (id: number): Uint8Array => bytesOfToken(decoders, idToToken(id) ?? "");
  return {
    ...(await createEngine({ ...spec, vocabulary, tokenBytes }, spec.machine)),
    info,
    config,
    addedTokens,
    frames,
    unknownId,
    idToToken,
    tokenToId,
    tokenBytes,
    decode: (ids) =>
      decodeTokens(
        decoders,
        Array.from(ids, idToToken).filter((token) => token !== undefined),
      ),
  };
}

// The slower engines are loaded only when they are needed, since start-up is much of a short job's time.
async function createEngine(parts: EngineParts, machine: Machine | undefined): Promise<Engine> {
  const { plan } = parts.description;
  switch (plan.kind) {
    case "fast":
      return createFastEngine(plan, machine as Machine, parts);
    case "steps":
      if (plan.isBert) return (await import("./fast/bert-engine")).createBertEngine(plan, machine as Machine, parts);
      return (await import("./steps/engine")).createStepsEngine(plan, parts);
    case "scores":
      return (await import("./gguf/engine")).createScoresEngine(plan, parts);
    case "sentencepiece":
      return (await import("./sentencepiece/engine")).createSentencePieceEngine(plan, parts);
  }
}
