"""Copies SmolLM2 into a folder, or lets the model there answer a question as transformers' generate does by itself."""

import json
import shutil
import sys

request = json.load(sys.stdin)
if "fetch" in request:
    from huggingface_hub import hf_hub_download

    for name in ["config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]:
        for folder in request["folders"]:
            shutil.copy(hf_hub_download(request["fetch"], name), f"{folder}/{name}")
    json.dump(None, sys.stdout)
    sys.exit()

from transformers import AutoModelForCausalLM, AutoTokenizer

replies = []
for folder in request["folders"]:
    question = [{"role": "user", "content": "What is the capital of France?"}]
    prompt = AutoTokenizer.from_pretrained(folder).apply_chat_template(question, add_generation_prompt=True, return_tensors="pt")
    model = AutoModelForCausalLM.from_pretrained(folder, dtype="float32")
    ids = model.generate(**prompt, max_new_tokens=request["limit"], do_sample=False)
    replies.append(ids[0, prompt["input_ids"].shape[1] :].tolist())
json.dump(replies, sys.stdout)
