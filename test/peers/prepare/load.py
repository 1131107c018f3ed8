"""Loads the outputs as a trainer would, and tells what it found."""
import json
import sys

import numpy
from datasets import load_dataset, load_from_disk
from jinja2 import TemplateError
from transformers import AutoTokenizer

ask = json.load(sys.stdin)
texts = list(load_from_disk(ask["dataset"])["text"])


def chat(tokenizer, messages):
    try:
        text = tokenizer.apply_chat_template(messages, tokenize=False)
    except TemplateError as error:
        return {"error": str(error)}
    encoded = tokenizer.apply_chat_template(messages, return_dict=True, return_assistant_tokens_mask=True)
    return {
        "text": text,
        "prompt": tokenizer.apply_chat_template(messages[:-1], tokenize=False, add_generation_prompt=True),
        "input_ids": encoded["input_ids"],
        "labels": [id if trained else -100 for id, trained in zip(encoded["input_ids"], encoded["assistant_masks"])],
    }


def describe(folder):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    encoded = tokenizer(texts, add_special_tokens=False)
    return {
        "size": len(tokenizer),
        "named": [getattr(tokenizer, f"{role}_token_id") for role in ["bos", "pad", "eos", "unk", "mask"]],
        "special": tokenizer.all_special_tokens,
        "keys": list(encoded),
        "ids": encoded["input_ids"],
        "decoded": tokenizer.batch_decode(encoded["input_ids"]),
        "chats": [chat(tokenizer, messages) for messages in ask["chats"]],
    }


json.dump(
    {
        "texts": texts,
        "tokenizers": [describe(folder) for folder in ask["tokenizers"]],
        "saved": load_from_disk(ask["saved"]).to_list(),
        "parquet": load_dataset("parquet", data_files=ask["parquet"], cache_dir=ask["cache"])["train"].to_list(),
        "splits": {name: split.num_rows for name, split in load_from_disk(ask["packed"]).items()},
        "bin": numpy.fromfile(ask["bin"], dtype=numpy.uint16).tolist(),
    },
    sys.stdout,
)
