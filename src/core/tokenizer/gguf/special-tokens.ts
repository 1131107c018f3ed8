// Which tokens llama.cpp matches whole, and at which it stops. It goes by their spelling as well as by the file.
import type { AddedTokenRule } from "../tokenizer-json";

const TYPE = { unknown: 2, control: 3, userDefined: 4 };

const spellings = (list: string): string[] => list.split(/\s+/);

/** These end generation in any model, whatever their type. */
export const STOP_SPELLINGS = spellings(`<|eot_id|> <|eot|> <|im_end|> <|end|> <|return|> <|call|> <|flush|> <|calls|>
  <end_of_turn> <|endoftext|> </s> <|eom_id|> <EOT> _<EOT> [EOT] [EOS] <|end_of_text|> <end_of_utterance> <eos> <turn|>
  <|tool_response> <｜end▁of▁sentence｜>`);

/** Tokens for filling in code. Where the file names none, one of these spellings serves. */
const FILL_TOKENS = [
  {
    key: "fim_pre",
    found: spellings(
      "<|fim_prefix|> <fim-prefix> <fim_prefix> <｜fim▁begin｜> <PRE> ▁<PRE> <|code_prefix|> <|prefix|>",
    ),
  },
  {
    key: "fim_suf",
    found: spellings("<|fim_suffix|> <fim-suffix> <fim_suffix> <｜fim▁hole｜> <SUF> ▁<SUF> <|code_suffix|> <|suffix|>"),
  },
  {
    key: "fim_mid",
    found: spellings("<|fim_middle|> <fim-middle> <fim_middle> <｜fim▁end｜> <MID> ▁<MID> <|code_middle|> <|middle|>"),
  },
  { key: "fim_pad", found: spellings("<|fim_pad|> <fim-pad> <fim_pad> <PAD> [PAD]"), stops: true },
  { key: "fim_rep", found: spellings("<|fim_repo|> <|repo_name|> <fim-repo> <REPO> <reponame>"), stops: true },
  { key: "fim_sep", found: ["<|file_sep|>"], stops: true },
];

/** gpt-oss writes these inside a reply. */
const PRINTED = spellings("<|channel|> <|message|> <|start|> <|constrain|>");

export interface GgufVocabulary {
  tokens: string[];
  ids: Map<string, number>;
  types?: number[];
  /** The id under `tokenizer.ggml.NAME_token_id`, or its default. */
  idNamed(name: string): number | undefined;
  /** `general.name`. */
  modelName: string;
}

export function specialTokensOf(vocabulary: GgufVocabulary): { matched: AddedTokenRule[]; stopIds: number[] } {
  const { tokens, ids, idNamed } = vocabulary;
  const types = vocabulary.types?.slice(0, tokens.length) ?? [];
  const idsOf = (list: string[]): number[] => list.flatMap((token) => ids.get(token) ?? []);
  const stops = new Set(["eos", "eot", "eom"].flatMap((name) => idNamed(name) ?? []));
  for (const { key, found, stops: isStop } of FILL_TOKENS) {
    const id = idNamed(key) ?? idsOf(found).at(0);
    if (id !== undefined && idNamed(key) === undefined) types[id] = TYPE.control;
    if (id !== undefined && isStop) stops.add(id);
  }
  for (const id of idsOf(STOP_SPELLINGS)) {
    types[id] = TYPE.control;
    stops.add(id);
  }
  const has = (...list: string[]): boolean => list.some((token) => ids.has(token));
  const goesOn = has("<|call|>", "<|calls|>") && has("<|return|>", "<|flush|>") ? idsOf(["<|end|>"]) : [];
  const ordinary = has("<|tool_response>") ? idsOf(["</s>"]) : [];
  for (const id of [...idsOf(PRINTED), ...goesOn]) types[id] = TYPE.userDefined;
  for (const id of ordinary) types[id] = 0;
  for (const id of [...goesOn, ...ordinary]) stops.delete(id);

  const isPhi3 = /phi-?3/i.test(vocabulary.modelName);
  const matched = types.flatMap((type, id): AddedTokenRule[] => {
    if (!Object.values(TYPE).includes(type)) return [];
    const rstrip = isPhi3 && !["<unk>", "<s>", "<|endoftext|>"].includes(tokens[id]);
    return [{ id, content: tokens[id], special: type !== TYPE.userDefined, ...(rstrip && { rstrip }) }];
  });
  return { matched, stopIds: [...stops] };
}
