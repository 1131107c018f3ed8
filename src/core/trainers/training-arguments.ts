// Keys that several trainers take from transformers and peft, and that cannot change rows, ids or labels.

const FAMILIES =
  /^(adam|bf16|fp16|ddp|fsdp|hub|log|logging|lora|lr|optim|save|torch|warmup|dataloader|per_device|gradient|eval|wandb|bnb|trackio|tpu|neftune|include|greater|metric|push_to_hub)(_|$)/;

const KEYS = new Set(
  `output_dir overwrite_output_dir do_train do_eval do_predict prediction_loss_only learning_rate weight_decay
  max_grad_norm num_train_epochs max_steps seed data_seed use_cpu no_cuda tf32 local_rank debug run_name project
  disable_tqdm label_names load_best_model_at_end ignore_data_skip deepspeed accelerator_config parallelism_config
  label_smoothing_factor group_by_length train_sampling_strategy length_column_name report_to skip_memory_metrics
  resume_from_checkpoint auto_find_batch_size full_determinism batch_eval_metrics use_liger_kernel liger_kernel_config
  average_tokens_across_devices restore_callback_states_from_checkpoint enable_jit_checkpoint use_cache
  evaluation_strategy half_precision_backend remove_unused_columns`.split(/\s+/),
);

export function isTrainingArgument(key: string): boolean {
  return KEYS.has(key) || FAMILIES.test(key);
}
