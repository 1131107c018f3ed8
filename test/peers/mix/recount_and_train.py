"""Counts a mix's tokens by source with transformers, and takes a step of TRL on it and on its packed form."""
import contextlib
import json
import sys

import torch
from datasets import load_dataset, load_from_disk
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM
from trl import SFTConfig, SFTTrainer

ask = json.load(sys.stdin)
torch.set_num_threads(1)
tokenizer = AutoTokenizer.from_pretrained(ask["tokenizer"])
tokenizer.chat_template = open(ask["template"], encoding="utf-8").read()


def totals(rows):
    found = {}
    for row in rows:
        encoded = tokenizer.apply_chat_template(
            row["messages"], tools=row.get("tools"), return_dict=True, return_assistant_tokens_mask=True
        )
        counts = found.setdefault(row["mix_source"], dict(num_rows=0, total_tokens=0, total_trained_tokens=0))
        counts["num_rows"] += 1
        counts["total_tokens"] += len(encoded["input_ids"])
        counts["total_trained_tokens"] += sum(encoded["assistant_masks"])
    return found


def loss(rows, **settings):
    sizes = dict(hidden_size=8, intermediate_size=8, num_hidden_layers=1, num_attention_heads=1)
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **sizes))
    quiet = dict(save_strategy="no", report_to="none", use_cpu=True, bf16=False, disable_tqdm=True)
    config = SFTConfig(ask["scratch"], max_steps=1, per_device_train_batch_size=1, **quiet, **settings)
    return SFTTrainer(model, config, train_dataset=rows, processing_class=tokenizer).train().training_loss


with contextlib.redirect_stdout(sys.stderr):
    splits = load_dataset(ask["mix"], cache_dir=ask["scratch"])
    with open(f"{ask['mix']}/train.jsonl", encoding="utf-8") as lines:
        by_source = totals(map(json.loads, lines))
    packed = load_from_disk(ask["packed"])["train"]
    found = {
        "sources": by_source,
        "num_rows": {name: len(rows) for name, rows in splits.items()},
        "losses": [
            loss(splits["train"], max_length=256),
            loss(packed, max_length=None, dataset_kwargs={"skip_prepare_dataset": True}),
        ],
    }
json.dump(found, sys.stdout)
