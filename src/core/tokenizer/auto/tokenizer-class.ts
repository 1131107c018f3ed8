/** What is known of one of transformers' tokenizer classes. */
export interface TokenizerClass {
  /** The named tokens that it has where the files name none. */
  tokens?: Record<string, string>;
  /** It takes only the vocabulary from a `tokenizer.json`, and has its own normalizer and split. */
  rebuilds?: boolean;
  padsLeft?: boolean;
  hasTypeIds?: boolean;
  /** The class whose constructor builds its steps. */
  pipeline: string;
}
