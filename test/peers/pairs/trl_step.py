"""One step of RewardTrainer and of DPOTrainer, with a tiny random model, on each of {files}."""

import contextlib
import json
import sys

import torch
from datasets import load_dataset
from transformers import AutoTokenizer, Qwen2Config, Qwen2ForCausalLM, Qwen2ForSequenceClassification
from trl import DPOConfig, DPOTrainer, RewardConfig, RewardTrainer

request = json.load(sys.stdin)
torch.set_num_threads(1)
tokenizer = AutoTokenizer.from_pretrained(request["tokenizer"])
sizes = dict(hidden_size=8, intermediate_size=16, num_hidden_layers=1, num_attention_heads=2, num_key_value_heads=1)
config = Qwen2Config(vocab_size=len(tokenizer), pad_token_id=tokenizer.pad_token_id, num_labels=1, **sizes)
arguments = dict(
    output_dir=request["scratch"],
    max_steps=1,
    per_device_train_batch_size=2,
    learning_rate=1e-2,
    use_cpu=True,
    bf16=False,
    gradient_checkpointing=False,
    report_to=[],
    save_strategy="no",
)


def step(trainer):
    before = [parameter.detach().clone() for parameter in trainer.model.parameters()]
    loss = trainer.train().training_loss
    moved = any(not torch.equal(old, new) for old, new in zip(before, trainer.model.parameters()))
    return {"loss": loss, "moved": moved, "num_rows": len(trainer.train_dataset)}


results = []
with contextlib.redirect_stdout(sys.stderr):
    for path in request["files"]:
        kind = "parquet" if path.endswith(".parquet") else "json"
        data = load_dataset(kind, data_files=path, split="train", cache_dir=request["scratch"])
        shared = dict(train_dataset=data, processing_class=tokenizer)
        reward = RewardTrainer(Qwen2ForSequenceClassification(config), RewardConfig(**arguments), **shared)
        dpo = DPOTrainer(Qwen2ForCausalLM(config), Qwen2ForCausalLM(config), DPOConfig(**arguments), **shared)
        results.append({"reward": step(reward), "dpo": step(dpo)})
json.dump(results, sys.stdout)
