"""DATA TOKENIZER PROCESSES [TEMPLATE]: templated lengths and masks, with apply_chat_template under datasets.map."""
import json
import sys
import tempfile
from pathlib import Path

import datasets
from transformers import AutoTokenizer

data, folder, processes, *template = sys.argv[1:]
tokenizer = AutoTokenizer.from_pretrained(folder)
if template:
    tokenizer.chat_template = Path(template[0]).read_text(encoding="utf-8")


def measure(batch):
    encoded = tokenizer.apply_chat_template(batch["messages"], return_assistant_tokens_mask=bool(template))
    masks = encoded.get("assistant_masks") or [[] for _ in batch["messages"]]
    return {"length": [len(ids) for ids in encoded["input_ids"]], "trained": [sum(mask) for mask in masks]}


datasets.disable_progress_bars()
with tempfile.TemporaryDirectory() as cache:
    rows = datasets.load_dataset("json", data_files=data, split="train", cache_dir=cache)
    lengths = rows.map(measure, batched=True, num_proc=int(processes), remove_columns=rows.column_names).to_pandas()
    print(json.dumps({"tokens": int(lengths["length"].sum()), "trained": int(lengths["trained"].sum())}))
