"""transformers' batches for {tokenizer, lines, cases}. A Hub id is downloaded, and its folder is part of the answer."""

import json
import os
import sys

from huggingface_hub import snapshot_download
from transformers import AutoTokenizer


def batches(tokenizer, lines, case):
    padding = {"none": False}.get(case.get("padding"), case.get("padding", "longest"))
    size, max_length = case["batchSize"], case.get("maxLength")
    for start in range(0, len(lines), size):
        features = [
            tokenizer(line["prompt"], answer, truncation=True, max_length=max_length)
            for line in lines[start : start + size]
            for pair in line["pairs"]
            for answer in pair
        ]
        batch = tokenizer.pad(
            features,
            padding=padding,
            max_length=max_length if padding == "max_length" else None,
            pad_to_multiple_of=case.get("padToMultipleOf"),
            padding_side=case.get("paddingSide"),
        )
        if case.get("dropTokenType"):
            batch.pop("token_type_ids", None)
        yield dict(batch)


request = json.load(sys.stdin)
folder = request["tokenizer"]
if not os.path.isdir(folder):
    folder = snapshot_download(folder, allow_patterns=["tokenizer*.json", "config.json", "special_tokens_map.json"])
tokenizer = AutoTokenizer.from_pretrained(folder)
if request.get("padToken"):
    tokenizer.pad_token = request["padToken"]
json.dump({"folder": folder, "batches": [list(batches(tokenizer, request["lines"], case)) for case in request["cases"]]}, sys.stdout)
