"""Trains a tiny model on the outputs of `tokenize`, and gives the loss of each step."""
import contextlib
import json
import sys

import torch
from datasets import load_from_disk
from transformers import (
    AutoTokenizer,
    DataCollatorForSeq2Seq,
    LlamaConfig,
    LlamaForCausalLM,
    Trainer,
    TrainingArguments,
    set_seed,
)
from trl import SFTConfig, SFTTrainer

ask = json.load(sys.stdin)
torch.set_num_threads(1)
tokenizer = AutoTokenizer.from_pretrained(ask["tokenizer"])
settings = dict(
    output_dir=ask["scratch"],
    max_steps=12,
    per_device_train_batch_size=4,
    learning_rate=1e-2,
    logging_steps=1,
    save_strategy="no",
    report_to="none",
    use_cpu=True,
    bf16=False,
    disable_tqdm=True,
)


def tiny_model():
    set_seed(0)
    sizes = dict(hidden_size=32, intermediate_size=64, num_hidden_layers=1, num_attention_heads=2)
    return LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **sizes))


def losses(trainer):
    trainer.train()
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


with contextlib.redirect_stdout(sys.stderr):
    plain = Trainer(
        tiny_model(),
        TrainingArguments(**settings),
        DataCollatorForSeq2Seq(tokenizer),
        train_dataset=load_from_disk(ask["saved"]),
    )
    splits = load_from_disk(ask["packed"])
    packed = SFTTrainer(
        tiny_model(),
        SFTConfig(**settings, max_length=None, dataset_kwargs={"skip_prepare_dataset": True}),
        train_dataset=splits["train"],
        eval_dataset=splits["validation"],
        processing_class=tokenizer,
    )
    row = max(splits["train"], key=lambda row: len(row["seq_lengths"]))
    positions = packed.data_collator([row])["position_ids"][0].tolist()
    found = {
        "plain": losses(plain),
        "packed": losses(packed),
        "validation": packed.evaluate()["eval_loss"],
        "restarts": [positions.count(0), len(row["seq_lengths"])],
    }
json.dump(found, sys.stdout)
