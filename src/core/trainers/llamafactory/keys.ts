// The config's keys that need none of the trainer's files.
import type { Section } from "../config";
import { isTrainingArgument } from "../training-arguments";
import { listAt } from "./datasets";
import type { Entry } from "./entry";
import type { Selection } from "./selection";
import type { Rules } from "./sequences";

/** Options of the model, the optimizer, the loss and the logs. Those of media that `plan` does not read count only in rows that are refused. */
const FAMILIES =
  /^(adapter|apollo|asft|audio|badam|eaft|export|fp8|freeze|galore|image|kt|kto|loraplus|oft|pissa|ppo|pref|profiler|quantization|ray|ref_model|reward_model|sglang|swanlab|upcast|video|vllm)(_|$)/;
const KEYS = new Set(
  `additional_target buffer_size cache_dir compute_accuracy create_new_adapter crop_to_patches data_shared_file_system
  disable_gradient_checkpointing disable_shuffling do_sample double_quantization dpo_label_smoothing
  early_stopping_steps enable_liger_kernel enable_torch_profiler finetuning_type flash_attn generation_config
  generation_max_length generation_num_beams hf_hub_token hyper_parallel_args infer_backend infer_dtype
  init_special_tokens ld_alpha length_penalty low_cpu_mem_usage master_addr master_port max_length max_new_tokens
  media_dir mixture_of_depths module_dropout moe_aux_loss_coef ms_hub_token num_beams offload_folder om_hub_token
  overwrite_cache plot_loss predict_with_generate preprocessing_batch_size preprocessing_num_workers print_param_status
  profile_modules pure_bf16 repetition_penalty resize_vocab rope_scaling shift_attn simpo_gamma skip_special_tokens
  sortish_sampler temperature top_k top_p train_from_scratch trust_remote_code use_adam_mini use_apollo use_asft_loss
  use_audio_in_video use_badam use_dft_loss use_dora use_eaft_loss use_galore use_hyper_parallel use_kt use_kv_cache
  use_llama_pro use_muon use_reentrant_gc use_rslora use_swanlab use_unsloth use_unsloth_gc use_v1_kernels`.split(
    /\s+/,
  ),
);

export const isHarmless = (key: string): boolean => KEYS.has(key) || FAMILIES.test(key) || isTrainingArgument(key);

/** A config that the trainer refuses before it reads a row. */
export function stops(config: Section, key: string, cause: string, fix: string): never {
  return config.fail(key, `LLaMA-Factory will stop: ${cause}.`, fix);
}

export type Stage = "sft" | "dpo" | "rm";

/** Nothing if it is left out: a config then means `sft`, and rows that come with no config tell it themselves. */
export function stageOf(config: Section): Stage | undefined {
  const stage = config.choice("stage", ["sft", "dpo", "rm", "pt", "kto", "ppo"]);
  if (stage === undefined || stage === "sft" || stage === "dpo" || stage === "rm") return stage;
  const message = `Tokenloom follows LLaMA-Factory's stages sft, dpo and rm, and not ${stage}.`;
  return config.fail("stage", message, "Look at the data with no trainer chosen.", "trainer-unfollowed");
}

export function rulesOf(config: Section, stage: Stage | undefined): Rules & { packs: boolean } {
  const [trainOnPrompt, maskHistory, neatPacking] = ["train_on_prompt", "mask_history", "neat_packing"].map((key) => {
    const value = config.boolean(key) ?? false;
    if (value && stage && stage !== "sft") stops(config, key, `${key} is only for the stage sft`, `Remove ${key}.`);
    return value;
  });
  if (trainOnPrompt && maskHistory)
    stops(config, "mask_history", "mask_history cannot go with train_on_prompt", "Remove one of them.");
  const packing = (config.boolean("packing") ?? false) || neatPacking;
  return {
    // Packing keeps one place for padding, even in the stages that do not pack.
    cutoff: (config.count("cutoff_len") ?? 2048) - (packing ? 1 : 0),
    packs: packing && (stage ?? "sft") === "sft",
    trainOnPrompt,
    maskHistory,
    enableThinking: config.has("enable_thinking") ? (config.boolean("enable_thinking") ?? null) : true,
    preserveThinking: config.boolean("preserve_thinking") ?? false,
  };
}

export function nameUnfollowed(config: Section, exists: (path: string) => boolean): void {
  if (config.boolean("split_special_tokens"))
    config.unfollowed("split_special_tokens", "The trainer then tokenizes special tokens as plain text.");
  if (config.boolean("use_fast_tokenizer") === false)
    config.unfollowed("use_fast_tokenizer", "A slow tokenizer may give other ids.");
  if (config.boolean("ignore_pad_token_for_loss") === false)
    config.unfollowed("ignore_pad_token_for_loss", "The padding of each batch is then trained too.");
  if ((config.value("model_revision") ?? "main") !== "main")
    config.unfollowed("model_revision", "The tokenizer is not taken from that revision.");
  const saved = config.string("tokenized_path");
  if (saved !== undefined && exists(saved))
    config.unfollowed("tokenized_path", "That folder exists, so the trainer takes its rows and ignores the datasets.");
}

/** Nothing if each row that is read is trained once. */
export function selectionOf(config: Section, entries: Entry[]): Selection | undefined {
  const maxSamples = config.count("max_samples");
  const valSize = valSizeOf(config);
  const interleave = interleaveOf(config, entries.length);
  if (config.boolean("streaming")) {
    if (maxSamples !== undefined)
      stops(config, "max_samples", "max_samples cannot go with streaming", "Remove one of them.");
    if (valSize > 0 && valSize < 1)
      stops(config, "val_size", "streaming takes no share as val_size", "Give a number of rows.");
    if (valSize > 0 || interleave)
      config.unfollowed("streaming", "Every row is shown once, though the trainer takes only some.");
    return undefined;
  }
  const numSamples = entries.map((entry) => entry.numSamples ?? null);
  const drawsRows = valSize > 0 || numSamples.some((count) => count !== null);
  if (drawsRows && new Set(listAt(config, "dataset")).size > Math.max(entries.length, 1)) {
    config.unfollowed(
      valSize > 0 ? "val_size" : "dataset",
      "Which rows are drawn depends on the other datasets, so all are shown.",
    );
    return undefined;
  }
  // A dataset of the config comes with max_samples as its own limit.
  if (!drawsRows && !interleave && (entries.length > 0 || maxSamples === undefined)) return undefined;
  return {
    seed: config.number("seed") ?? 42,
    numSamples,
    maxSamples,
    interleave,
    valSize: valSize > 1 ? Math.trunc(valSize) : valSize,
    valSizeAt: config.at("val_size"),
  };
}

function valSizeOf(config: Section): number {
  const size = config.number("val_size") ?? 0;
  if (size <= 1e-6) return 0;
  if (config.value("eval_dataset") !== undefined)
    stops(config, "val_size", "val_size cannot go with eval_dataset", "Remove one of them.");
  return size;
}

function interleaveOf(config: Section, numDatasets: number): Selection["interleave"] {
  const strategy =
    config.choice("mix_strategy", ["concat", "interleave_under", "interleave_over", "interleave_once"]) ?? "concat";
  const given = config.value("interleave_probs");
  if (given !== undefined && strategy === "concat")
    stops(
      config,
      "interleave_probs",
      "interleave_probs needs an interleaving mix_strategy",
      "Set mix_strategy, or remove it.",
    );
  if (strategy === "concat" || numDatasets < 2) return undefined;
  if (strategy === "interleave_once")
    stops(
      config,
      "mix_strategy",
      "interleave_once needs a later datasets library than it allows",
      "Use concat, which also takes each row once.",
    );
  const until = strategy === "interleave_under" ? "first" : "last";
  if (given === undefined) return { until };
  const shares = String(given).split(",").map(Number);
  const isSum = Math.abs(shares.reduce((sum, share) => sum + share) - 1) <= Math.sqrt(Number.EPSILON);
  if (shares.length !== numDatasets || !isSum || shares.some((share) => share < 0))
    stops(
      config,
      "interleave_probs",
      `interleave_probs is not ${numDatasets} shares that add up to 1`,
      "Give one for each dataset, as in 0.7,0.3.",
    );
  if (until === "last" && shares.some((share) => share < 1e-4))
    config.fail(
      "interleave_probs",
      "With a share so near 0, interleave_over repeats the other datasets without end.",
      "Raise it, or remove its dataset.",
    );
  return { until, shares };
}
