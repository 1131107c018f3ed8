"""mix_datasets.py TOKENIZER TEMPLATE BUDGET OUT CACHE SOURCE…: the job of `mix`, as one would write it with datasets."""
import json
import os
import sys

import numpy as np
from datasets import concatenate_datasets, disable_progress_bars, load_dataset
from transformers import AutoTokenizer

folder, template, budget, out, cache, *sources = sys.argv[1:]
disable_progress_bars()
cores = len(os.sched_getaffinity(0))
tokenizer = AutoTokenizer.from_pretrained(folder)
tokenizer.chat_template = open(template, encoding="utf-8").read()


def count(batch, name):
    chats = batch.get("messages") or [
        [{"role": "user", "content": prompt}, {"role": "assistant", "content": completion}]
        for prompt, completion in zip(batch["prompt"], batch["completion"])
    ]
    encoded = tokenizer.apply_chat_template(chats, return_dict=True, return_assistant_tokens_mask=True)
    return {
        "messages": chats,
        "mix_source": [name] * len(chats),
        "tokens": [len(ids) for ids in encoded["input_ids"]],
        "trained": [sum(mask) for mask in encoded["assistant_masks"]],
    }


def is_new(batch):
    return [key not in seen and not seen.add(key) for key in (hash(json.dumps(chat)) for chat in batch["messages"])]


seen, train, validation = set(), [], []
for path in sources:
    rows = load_dataset("json", data_files=path, split="train", cache_dir=cache)
    rows = rows.map(count, batched=True, num_proc=cores, remove_columns=rows.column_names, fn_kwargs={"name": os.path.basename(path)})
    rows = rows.filter(lambda tokens: [length < 2048 for length in tokens], batched=True, input_columns="tokens")
    splits = rows.filter(is_new, batched=True).train_test_split(0.02, seed=0)
    running = np.cumsum(splits["train"].with_format("numpy")["trained"][:])
    train.append(splits["train"].select(range(np.searchsorted(running, int(budget) / len(sources), side="right"))))
    validation.append(splits["test"])

mixed = concatenate_datasets(train).shuffle(seed=0)
for rows, path in [(mixed, out), (concatenate_datasets(validation), f"{out}.validation")]:
    rows.select_columns(["messages", "mix_source"]).to_json(path, num_proc=cores, force_ascii=False)
print(mixed.with_format("numpy")["trained"][:].sum())
