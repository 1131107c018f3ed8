import { isTrainingArgument } from "../training-arguments";

const words = (text: string): string[] => text.split(/\s+/);

/** Only SFTConfig has these. */
export const SFT_KEYS = words(`packing packing_strategy eval_packing assistant_only_loss completion_only_loss
  dataset_text_field chat_template_path eos_token dataset_kwargs shuffle_dataset`);

/** Only DPOConfig has these, and none changes a row. */
export const DPO_KEYS = words(`beta disable_dropout precompute_ref_log_probs precompute_ref_batch_size loss_weights
  ld_alpha f_divergence_type f_alpha_divergence_coef label_smoothing use_weighting discopop_tau sync_ref_model
  ref_model_mixup_alpha ref_model_sync_steps`);

const HARMLESS = new Set([
  ...DPO_KEYS,
  ...words(`env dtype torch_dtype attn_implementation use_peft use_rslora use_dora load_in_8bit load_in_4bit
    use_bnb_nested_quant trust_remote_code router_aux_loss_coef dataset_num_proc dataset_test_split dataset_streaming
    streaming ignore_bias_buffers shuffle_dataset pad_to_multiple_of pad_token loss_type activation_offloading
    activation_checkpointing padding_free accelerate_config num_processes num_machines model_init_kwargs`),
]);

export const isHarmless = (key: string): boolean => HARMLESS.has(key) || isTrainingArgument(key);
