// `LlmParameters` of a .task and `LlmMetadata` of a .litertlm, as one set of settings.
import { isDeepStrictEqual } from "node:util";
import type { BundleFormat, PromptSettings } from "../../contracts/bundle";
import { encodeFields, type Fields, ProtoMessage, packed } from "./protobuf";
import type { Region } from "./region";

/** Text, or ids. */
export type Token = string | number[];

export interface Settings extends PromptSettings {
  startToken?: Token;
  stopTokens?: Token[];
  jinjaTemplate?: string;
}

export interface Metadata {
  format: BundleFormat;
  settings: Settings;
  /** The names of fields that are no setting of ours. A rebuild keeps them. */
  otherFields: string[];
  bytes: Uint8Array;
}

/** The roles in the order of their field numbers, from 1. */
export const AFFIXES = [
  ["promptPrefixUser", "promptSuffixUser"],
  ["promptPrefixModel", "promptSuffixModel"],
  ["promptPrefixSystem", "promptSuffixSystem"],
] as const;

export const hasAffixes = (settings: Settings): boolean => AFFIXES.flat().some((name) => settings[name] !== undefined);

const ROLE_TOKENS = ["userRoleToken", "systemRoleToken", "modelRoleToken", "endRoleToken"] as const;
const BYTES_TO_UNICODE = 1;

/** The settings that an option of the same name gives. */
export const SETTING_NAMES = [
  "startToken",
  "stopTokens",
  "bytesToUnicode",
  "systemPrompt",
  "maxNumTokens",
  ...AFFIXES.flat(),
  ...ROLE_TOKENS,
] as const;

/** The settings that each format has no field for. */
export const NO_FIELD_FOR: Record<BundleFormat, readonly (keyof Settings)[]> = {
  task: ["maxNumTokens", "jinjaTemplate"],
  litertlm: ["bytesToUnicode", "systemPrompt", ...ROLE_TOKENS],
};

interface Codec {
  decode(message: ProtoMessage): Settings;
  encode(settings: Settings): Fields;
  otherNames: Record<number, string>;
}

/** Google's bundler leaves out empty text, and a message that holds nothing. */
function unlessEmpty(fields: Fields): Fields | undefined {
  const filled = Object.entries(fields).filter(([, value]) => value);
  return filled.length > 0 ? Object.fromEntries(filled) : undefined;
}

function encodeAffixes(settings: Settings, prefixNo: number): Fields | undefined {
  const roles = AFFIXES.map(([prefix, suffix]) =>
    unlessEmpty({ [prefixNo]: settings[prefix], [prefixNo + 1]: settings[suffix] }),
  );
  return unlessEmpty({ 1: roles[0], 2: roles[1], 3: roles[2] });
}

function decodeAffixes(templates: ProtoMessage, prefixNo: number): Settings {
  return Object.fromEntries(
    AFFIXES.flatMap((names, role) => names.map((name, i) => [name, templates.message(role + 1).string(prefixNo + i)])),
  );
}

function encodeToken(token: Token): Fields {
  return typeof token === "string" ? { 2: token } : { 1: { 1: packed(token) } };
}

function decodeToken(message: ProtoMessage): Token {
  return message.string(2) ?? message.message(1).integers(1);
}

const CODECS: Record<BundleFormat, Codec> = {
  task: {
    decode: (message) => ({
      startToken: message.has(4) ? message.integers(4) : message.string(6),
      stopTokens: message.strings(5),
      bytesToUnicode: message.integers(7).includes(BYTES_TO_UNICODE),
      systemPrompt: message.message(8).string(1),
      // Bundlers up to 0.10.26 wrote field 8 alone.
      ...(message.has(17)
        ? decodeAffixes(message.message(17), 2)
        : { promptPrefixUser: message.message(8).string(2), promptSuffixUser: message.message(8).string(3) }),
      ...Object.fromEntries(ROLE_TOKENS.map((name, i) => [name, message.string(11 + i)])),
    }),
    encode: ({ startToken = "", ...settings }) => ({
      4: typeof startToken === "string" ? undefined : startToken[0],
      5: settings.stopTokens?.filter((token) => typeof token === "string"),
      6: typeof startToken === "string" ? startToken : undefined,
      7: settings.bytesToUnicode ? packed([BYTES_TO_UNICODE]) : undefined,
      8: unlessEmpty({
        1: settings.systemPrompt,
        2: settings.promptPrefixUser,
        3: settings.promptSuffixUser && settings.promptSuffixUser + (settings.promptPrefixModel ?? ""),
      }),
      ...Object.fromEntries(ROLE_TOKENS.map((name, i) => [11 + i, settings[name] || undefined])),
      17: encodeAffixes(settings, 2),
    }),
    otherNames: {
      1: "transformer_parameters",
      2: "vocab_size",
      9: "num_draft_tokens",
      18: "stop_token_ids",
      19: "channels",
      20: "suppressed_tokens",
    },
  },
  litertlm: {
    decode: (message) => ({
      startToken: message.has(1) ? decodeToken(message.message(1)) : undefined,
      stopTokens: message.messages(2).map(decodeToken),
      ...decodeAffixes(message.message(3), 1),
      maxNumTokens: message.integers(5).at(-1) || undefined,
      jinjaTemplate: message.string(7),
    }),
    encode: (settings) => ({
      1: settings.startToken ? encodeToken(settings.startToken) : undefined,
      2: settings.stopTokens?.map(encodeToken),
      3: encodeAffixes(settings, 1),
      5: settings.maxNumTokens,
      7: settings.jinjaTemplate || undefined,
    }),
    otherNames: {
      4: "sampler_params",
      6: "llm_model_type",
      8: "channels",
      9: "suppress_tokens",
      10: "kv_cache_init_value",
      11: "supports_thinking",
      12: "supports_function_calling",
      13: "pad_token",
      14: "min_runtime_version",
    },
  },
};

export function readMetadata(region: Region, format: BundleFormat): Metadata {
  const bytes = region.whole("metadata", 2 ** 22);
  const { decode, encode, otherNames } = CODECS[format];
  try {
    const message = new ProtoMessage(bytes);
    const settings = decode(message);
    const ours = encode(settings);
    const others = new Set(message.fields.map(({ no }) => no).filter((no) => !(no in ours)));
    return { format, settings, otherFields: [...others].map((no) => otherNames[no] ?? `field ${no}`), bytes };
  } catch {
    throw region.fault("metadata-damaged", "The metadata is not a protobuf message.", "Build the bundle again.");
  }
}

/** With `original` in the same format, only the fields whose setting has changed are written anew. */
export function writeMetadata(settings: Settings, format: BundleFormat, original?: Metadata): Uint8Array {
  const { encode } = CODECS[format];
  if (original?.format !== format) return encodeFields(encode(settings));
  const [before, after] = [encode(original.settings), encode(settings)];
  return isDeepStrictEqual(before, after) ? original.bytes : new ProtoMessage(original.bytes).rewrite(before, after);
}
