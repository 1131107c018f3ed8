// What the files beside a vocabulary tell `AutoTokenizer`, gathered as it gathers it. All of it decides ids.
import { type ConfigFiles, isSettings, type Settings } from "../config-files";
import type { AddedTokenRule } from "../tokenizer-json";

/** An added token as a config writes it: any flag may be absent. */
export type TokenEntry = Partial<Omit<AddedTokenRule, "id">> & { content: string };

const OPTIONS = [
  "add_prefix_space",
  "add_bos_token",
  "add_eos_token",
  "do_lower_case",
  "strip_accents",
  "tokenize_chinese_chars",
  "legacy",
  "split_special_tokens",
] as const;
export const STANDARD_NAMES = ["bos", "eos", "unk", "sep", "pad", "cls", "mask"].map((name) => `${name}_token`);

export interface AutoSettings {
  /** `tokenizer_class`, without `Fast`. */
  declaredClass?: string;
  modelType?: string;
  modelName?: string;
  hubId?: string;
  /** A SentencePiece model is converted even if the configs add no token to it. */
  convertsPieces?: boolean;
  /** The repository brings a tokenizer in Python. */
  hasOwnCode: boolean;
  /** `added_tokens_decoder`. Where it is, the older files do not count. */
  decoder?: [number, TokenEntry][];
  /** `added_tokens.json`. */
  olderTokens: [number, TokenEntry][];
  /** `eos_token` and its kin. A null takes away the class's default. */
  named: Record<string, TokenEntry | null>;
  extra?: TokenEntry[];
  /** What a trainer adds to the loaded tokenizer. */
  more?: TokenEntry[];
  /** The class that a trainer's transformers builds. Its steps then replace those of a `tokenizer.json`. */
  rebuildAs?: string;
  options: Partial<Record<(typeof OPTIONS)[number], boolean>>;
}

/** A token is written as its text, which makes it special, or as an object with `content`. */
function entryOf(value: unknown, more?: Partial<TokenEntry>): TokenEntry | undefined {
  if (typeof value === "string") return { content: value, special: true };
  return isSettings(value) && typeof value.content === "string" ? ({ ...value, ...more } as TokenEntry) : undefined;
}

function entriesOf(list: unknown, more?: Partial<TokenEntry>): TokenEntry[] | undefined {
  return Array.isArray(list) ? list.flatMap((value) => entryOf(value, more) ?? []) : undefined;
}

const textOf = (value: unknown): string | undefined => (typeof value === "string" && value ? value : undefined);

function namedIn(settings: Settings): AutoSettings["named"] {
  const extra = isSettings(settings.extra_special_tokens) ? settings.extra_special_tokens : {};
  const own = Object.entries(settings).filter(([name]) => name.endsWith("_token"));
  return Object.fromEntries(
    [...own, ...Object.entries(extra)].flatMap(([name, value]) => {
      const entry = value === null ? null : entryOf(value, { special: true });
      return entry === undefined ? [] : [[name, entry]];
    }),
  );
}

function extraIn(config: Settings, older: Settings): TokenEntry[] | undefined {
  const listed = entriesOf(config.extra_special_tokens);
  const own = listed?.length ? listed : (entriesOf(config.additional_special_tokens) ?? listed);
  const more = entriesOf(older.extra_special_tokens, { special: true });
  if (more) return [...(own ?? []), ...more];
  return own ?? entriesOf(older.additional_special_tokens, { special: true });
}

export function autoSettingsOf(files: ConfigFiles, hubId?: string): AutoSettings {
  const { tokenizer: config, model = {} } = files;
  const decoder = isSettings(config.added_tokens_decoder) ? config.added_tokens_decoder : undefined;
  const older = decoder ? {} : files.specialTokens;
  const named = { ...namedIn(config), ...namedIn(older) };
  const extra = extraIn(config, older);
  const special = new Set(
    [...STANDARD_NAMES.map((name) => named[name]), ...(extra ?? [])].map((entry) => entry?.content),
  );
  const { auto_map: code } = config;
  return {
    declaredClass: (textOf(config.tokenizer_class) ?? textOf(model.tokenizer_class))?.replace(/Fast$/, ""),
    modelType: textOf(model.model_type),
    modelName: textOf(model.model_name),
    hubId,
    hasOwnCode: Array.isArray(isSettings(code) ? code.AutoTokenizer : code),
    decoder:
      decoder &&
      Object.entries(decoder).flatMap(([id, value]) => {
        const entry = entryOf(value);
        return entry ? [[Number(id), entry]] : [];
      }),
    olderTokens: Object.entries(decoder ? {} : files.addedTokens).map(([content, id]) => [
      Number(id),
      { content, special: special.has(content) },
    ]),
    named,
    extra,
    options: Object.fromEntries(
      OPTIONS.filter((name) => typeof config[name] === "boolean").map((name) => [name, config[name]]),
    ),
  };
}
