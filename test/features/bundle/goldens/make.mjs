// Makes the bundles in this folder with Google's own tools: node test/features/bundle/goldens/make.mjs
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { python } from "../../../../scripts/python.mjs";

const here = (name) => join(import.meta.dirname, name);
const [model, tokenizer] = [here("../../../../samples/tiny.tflite"), here("small.model")];
const ask = (environment, script, config) =>
  execFileSync(python(environment), [here(`../../../peers/bundle/${script}`)], { input: JSON.stringify({ build: [config] }) });

const train = `import sentencepiece, sys
lines = ["the weaver counts the threads", "What is 2 + 2?", "a loom makes cloth"]
sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(lines), model_writer=open(sys.argv[1], "wb"), vocab_size=40,
    model_type="bpe", normalization_rule_name="identity", user_defined_symbols=["<end>"], minloglevel=2)`;
execFileSync(python("litert"), ["-c", train, tokenizer]);

ask("mediapipe", "google_task.py", {
  output_filename: here("google.task"),
  tflite_model: model,
  tokenizer_model: tokenizer,
  start_token: "<s>",
  stop_tokens: ["</s>", "<end>"],
  prompt_prefix_user: "a ",
  prompt_suffix_user: "<end>",
  prompt_prefix_model: "the ",
  prompt_suffix_model: "<end>",
  system_prompt: "loom",
  end_role_token: "<end>",
  tflite_embedder: model,
});
ask("litert", "google_litertlm.py", {
  out: here("google.litertlm"),
  tokenizer,
  models: { tf_lite_prefill_decode: model },
  system: [["answer", -42, "int64"], ["ratio", 0.5, "float32"], ["draft", true, "bool"]],
  metadata: {
    start_token: { token_ids: { ids: [1] } },
    stop_tokens: [{ token_str: "</s>" }, { token_ids: { ids: [3] } }],
    prompt_templates: { user: { prefix: "a ", suffix: "<end>" }, model: { prefix: "the " } },
    sampler_params: { type: "TOP_P", p: 0.5 },
    max_num_tokens: 256,
    supports_thinking: false,
  },
});
rmSync(here("google.litertlm.pb"));
