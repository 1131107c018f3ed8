"""Gives AutoTokenizer's ids for each folder. A folder's `fetch` names files of a Hub model to put there first."""

import json
import shutil
import sys

from huggingface_hub import hf_hub_download
from transformers import AutoTokenizer

request = json.load(sys.stdin)
answers = []
for case in request["cases"]:
    model, *names = case.get("fetch", [None])
    for name in names:
        shutil.copy(hf_hub_download(model, name), f"{case['folder']}/{name}")
    tokenizer = AutoTokenizer.from_pretrained(case["folder"])
    answers.append({"ids": tokenizer(request["texts"], add_special_tokens=False).input_ids, "framed": tokenizer.encode("")})
json.dump(answers, sys.stdout)
