import { InputError } from "../../contracts/errors";
import type { TrainingOptions } from "../../contracts/prepare";
import type { TemplateSource } from "../../core/encode/spec";
import type { Tokenizer } from "../../core/tokenizer/tokenizer";
import { parseJson } from "../../json/parse";
import { stringifyJson } from "../../json/stringify";
import type { Json, JsonObject } from "../../json/value";
import { CHAT_TOKENS, INSTRUCT_TEMPLATE } from "./instruct";
import { tokensByKey } from "./plan";
import { configText, specialTokenEntry, type TokenizerFolder } from "./tokenizer-files";

export interface ExistingTokenizer {
  tokenizer: Tokenizer;
  /** The text of its `tokenizer.json`. */
  json: string;
  templates: TemplateSource[];
}

/** An existing tokenizer with every id kept. New tokens follow its last id. */
export function extendedFolder(
  { tokenizer, json, templates }: ExistingTokenizer,
  options: Pick<TrainingOptions, "specialTokens" | "namedTokens" | "instruct">,
): TokenizerFolder {
  const { config, addedTokens, info } = tokenizer;
  const renamed = tokensByKey(options.namedTokens);
  // The template ends an answer with the eos token, so there must be one.
  const named = { ...(options.instruct ? { eos_token: "</s>" } : {}), ...config.specialTokens, ...renamed };
  const own = [...(options.specialTokens ?? []), ...(options.instruct ? CHAT_TOKENS : [])];
  const wanted = [...new Set([...Object.values(named), ...own])];
  const added = wanted.filter((token) => tokenizer.tokenToId(token) === undefined);
  const idOf = (token: string): number => tokenizer.tokenToId(token) ?? info.vocab_size + added.indexOf(token);
  const unlisted = wanted.filter((token) => !addedTokens.some(({ content }) => content === token));
  const entries = unlisted.map((token) => specialTokenEntry(token, idOf(token)));

  const files: Record<string, string> = {
    "tokenizer.json": entries.length === 0 ? json : withAddedTokens(json, entries),
    "tokenizer_config.json": configText(named, [...config.additionalSpecialTokens, ...own], {
      ...(config.hasTypeIds ? { model_input_names: ["input_ids", "token_type_ids", "attention_mask"] } : {}),
      model_max_length: config.modelMaxLength,
      padding_side: config.paddingSide,
      truncation_side: config.truncationSide,
    }),
  };
  const kept = options.instruct ? [{ name: "default", source: INSTRUCT_TEMPLATE }] : templates;
  for (const { name, source } of kept) files[templateFile(name, info.name)] = source;
  return {
    files,
    summary: {
      vocab_size: info.vocab_size + added.length,
      special_tokens: Object.fromEntries(wanted.map((token) => [token, idOf(token)])),
      has_chat_template: kept.length > 0,
      added_tokens: added,
    },
  };
}

function withAddedTokens(json: string, entries: JsonObject[]): string {
  const file = parseJson(json) as JsonObject;
  return stringifyJson({ ...file, added_tokens: [...((file.added_tokens ?? []) as Json[]), ...entries] }, 2);
}

function templateFile(name: string, tokenizerName: string): string {
  if (name === "default") return "chat_template.jinja";
  if (/^[\w-][\w.-]*$/.test(name)) return `additional_chat_templates/${name}.jinja`;
  throw new InputError({
    code: "invalid-template",
    message: `The chat template's name ${JSON.stringify(name)} cannot be a file's name.`,
    fix: "Rename it in tokenizer_config.json.",
    at: { file: tokenizerName },
  });
}
