// The columns of tokenized rows that bear on the loss.

/** TRL's and transformers'. TRL reads them only where the row has no labels. */
export const MASKS = ["assistant_masks", "assistant_mask", "assistant_tokens_mask", "completion_mask"];
/** verl's, LLaMA-Factory's and ms-swift's, which multiply the loss of whatever labels there are. */
export const WEIGHTS = ["loss_mask", "loss_masks", "response_mask", "loss_weights", "loss_scale"];

/** What a tokenized row may have beside `input_ids` and `labels`. */
export const TOKEN_COLUMNS = [...MASKS, ...WEIGHTS, "shift_labels", "attention_mask", "position_ids", "seq_lengths"];
