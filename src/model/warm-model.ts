// Keeps tokenizers and encoders between the calls of a warm process, until one of their files changes.
import { statSync } from "node:fs";
import { join } from "node:path";
import type { ModelOptions } from "../contracts/options";
import { encoderWith } from "../core/encode/create";
import type { Encoder } from "../core/encode/encoder";
import type { EncoderSpec } from "../core/encode/spec";
import { createTokenizer, type TokenizerSpec } from "../core/tokenizer/load";
import type { Tokenizer } from "../core/tokenizer/tokenizer";
import type { JobContext } from "../worker/context";
import { findTemplates, modelOf } from "./model";
import { resolveTokenizer } from "./tokenizer-source";

const CONFIG_FILES = ["tokenizer_config.json", "generation_config.json", "chat_template.jinja", "chat_template.json"];
/** Two side by side, and one more to switch to. */
const MAX_KEPT = 3;

interface Loaded {
  spec: TokenizerSpec;
  tokenizer: Tokenizer;
  stamp: string;
  encoders: Map<string, WarmModel>;
}

export interface WarmModel {
  spec: EncoderSpec;
  encoder: Encoder;
}

const tokenizers = new Map<string | undefined, Loaded>();

function stampOf(path: string | undefined): string {
  const stats = path === undefined ? undefined : statSync(path, { throwIfNoEntry: false });
  if (path === undefined || !stats) return "";
  const inside = stats.isDirectory() ? CONFIG_FILES.map((name) => stampOf(join(path, name))) : [];
  return [stats.mtimeMs, stats.size, ...inside].join();
}

const stampOfTokenizer = ({ file, folder }: TokenizerSpec): string => `${stampOf(file)} ${stampOf(folder)}`;

function keep<Key, Value>(cache: Map<Key, Value>, key: Key, value: Value): Value {
  cache.delete(key);
  if (cache.size >= MAX_KEPT) cache.delete([...cache.keys()][0]);
  cache.set(key, value);
  return value;
}

export async function warmTokenizer(source: string | undefined, context: JobContext): Promise<Loaded> {
  const known = tokenizers.get(source);
  if (known && known.stamp === stampOfTokenizer(known.spec)) return keep(tokenizers, source, known);
  const spec = await resolveTokenizer(source, context);
  const tokenizer = await createTokenizer(spec);
  return keep(tokenizers, source, { spec, tokenizer, stamp: stampOfTokenizer(spec), encoders: new Map() });
}

export async function warmModel(
  loaded: Loaded,
  options: ModelOptions & { templateSource?: string },
): Promise<WarmModel> {
  const { template, templateSource: source, templateName, variables, trainOn } = options;
  const key = JSON.stringify([
    template,
    source ?? stampOf(template),
    templateName,
    variables,
    trainOn,
    new Date().toDateString(),
  ]);
  const known = loaded.encoders.get(key);
  if (known) return keep(loaded.encoders, key, known);
  const unsaved = source !== undefined && {
    templates: [{ name: "default", source, file: template ?? "", isWholeFile: true }],
    warnings: [],
  };
  const spec = modelOf(
    loaded.spec,
    unsaved || (await findTemplates(options, loaded.spec)),
    unsaved ? { ...options, templateName: undefined } : options,
  );
  return keep(loaded.encoders, key, { spec, encoder: encoderWith(loaded.tokenizer, spec) });
}
