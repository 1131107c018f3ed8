// Top-level keys of axolotl and its own plugins that cannot change rows, ids or labels.
import { isTrainingArgument } from "../training-arguments";

const FAMILIES =
  /^(liger|swanlab|mlflow|comet|otel|gradio|ray|lisa|relora|jagged|qgalore|dion|cosine|peft|loraplus|flash|flex|tiled|scaling|chunked|dp|fp8|fp32|gc|loss_watchdog|profiler|generation|bench|eaft|dpo|gptq|expert|experts|embedding|embeddings|sample_packing|nvfp4|dsv4|merge|model_quantization|load_in)(_|$)/;

const KEYS = new Set(
  `strict auto_resume_from_checkpoints resize_token_embeddings_to_32x mean_resizing_embeddings shrink_embeddings
  reinit_weights qat quantization dynamic_checkpoint precompute_ref_log_probs rl_beta rpo_alpha test_datasets
  shuffle_merged_datasets shuffle_before_merging_datasets dataset_prepared_path num_dataset_shards_to_save
  dataset_processes dataset_num_proc dataset_keep_in_memory push_dataset_to_hub hf_use_auth_token device device_map
  world_size do_causal_lm_eval do_bench_eval bfloat16 float16 float32 selective_checkpointing activation_offloading
  layer_offloading freeze_mm_modules unfrozen_parameters pad_to_sequence_len pad_to_multiple_of curriculum_sampling
  multipack_real_batches batch_flattening xformers_attention sdp_attention sage_attention eager_attention s2_attention
  attn_implementation gemma4_hybrid_attn_impl large_head_attention sdpa_varlen fused_attn_kernel ple_cpu_offload
  quantize_moe_experts llama4_linearized_experts deepcompile sequence_parallel_degree context_parallel_size
  heads_k_stride ring_attn_func tensor_parallel_size evals_per_epoch saves_per_epoch early_stopping_patience max_memory
  gpu_memory_limit low_cpu_mem_usage fix_untrained_tokens generate_samples num_generation_samples model_config
  model_kwargs model_type type_of_model overrides_of_model_config overrides_of_model_kwargs cls_model_config
  tokenizer_use_fast tokenizer_save_jinja_files trust_remote_code experimental_skip_move_to_device adapter
  qlora_sharded_model_loading micro_batch_size batch_size optimizer torchdistx_path num_epochs resources_per_worker
  is_falcon_derived_model is_llama_derived_model is_mistral_derived_model is_qwen_derived_model cut_cross_entropy
  llmcompressor eta_min base_model_ignore_patterns use_tensorboard use_wandb use_mlflow use_comet use_swanlab use_ray
  use_otel_metrics use_kernels use_scattermoe use_sonicmoe use_dsv4_kernels use_glm_dsa_kernels use_onebitllms
  use_eaft streaming_multipack_buffer_size`.split(/\s+/),
);

export const isHarmless = (key: string): boolean => KEYS.has(key) || FAMILIES.test(key) || isTrainingArgument(key);

export const isHarmlessPlugin = (name: string): boolean =>
  /^axolotl\.integrations\.(cut_cross_entropy|kernels|liger|swanlab|expert_parallel|llm_compressor|spectrum|grokfast|lm_eval)\./.test(
    name,
  );
