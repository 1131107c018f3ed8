"""map_dataset.py DATA TOKENIZER OUT CACHE: tokenizes with datasets.map, in batches and on every core."""
import os
import sys

from datasets import disable_progress_bars, load_dataset
from transformers import AutoTokenizer

data, folder, out, cache = sys.argv[1:]
disable_progress_bars()
tokenizer = AutoTokenizer.from_pretrained(folder)
dataset = load_dataset("json", data_files=data, split="train", cache_dir=cache)


def encode_chats(batch):
    encoded = tokenizer.apply_chat_template(batch["messages"], return_dict=True, return_assistant_tokens_mask=True)
    pairs = zip(encoded["input_ids"], encoded.pop("assistant_masks"))
    return {**encoded, "labels": [[id if trained else -100 for id, trained in zip(*pair)] for pair in pairs]}


def encode_texts(batch):
    encoded = tokenizer([text + tokenizer.eos_token for text in batch["text"]])
    return {**encoded, "labels": encoded["input_ids"]}


encode = encode_chats if "messages" in dataset.column_names else encode_texts
dataset = dataset.map(encode, batched=True, num_proc=len(os.sched_getaffinity(0)), remove_columns=dataset.column_names)
dataset.save_to_disk(out)
print(sum(len(chunk.flatten()) for chunk in dataset.data.column("input_ids").chunks))
