"""Building and collating pairs the Python way: pairs.py json|datasets DATA OUT, or row|batch DATA TOKENIZER LENGTH PAD.

`json` groups WebGPT rows in a dict with the standard library alone, and `datasets` reads them with `load_dataset`, as
Open-Assistant does. `row` and `batch` build as `json` does and then collate, with one call of the tokenizer for each
sequence, as Open-Assistant does, or with one for each batch, which uses every core. Neither writes its batches.
"""

import json
import sys
import tempfile

BATCH_SIZE = 8


def read(path, mode):
    if mode == "datasets":
        from datasets import load_dataset

        with tempfile.TemporaryDirectory() as cache:
            yield from load_dataset("json", data_files=path, split="train", cache_dir=cache)
    else:
        with open(path, encoding="utf-8") as file:
            yield from map(json.loads, file)


def build(rows):
    prompts = {}
    for row in rows:
        answers = row["answer_0"], row["answer_1"]
        if row["score_0"] == row["score_1"] or answers[0] == answers[1] or not all(map(str.strip, answers)):
            continue
        pair = answers if row["score_0"] > row["score_1"] else answers[::-1]
        prompts.setdefault(row["question"]["full_text"], []).append(pair)
    return list(prompts.items())


mode, data, *rest = sys.argv[1:]
groups = build(read(data, mode))
if mode in ("json", "datasets"):
    with open(rest[0], "w", encoding="utf-8") as out:
        for prompt, pairs in groups:
            out.write(json.dumps({"prompt": prompt, "pairs": pairs}, ensure_ascii=False) + "\n")
    sys.exit()

from transformers import PreTrainedTokenizerFast

# The file alone: the Llama class would build another pipeline than the one that is compared.
tokenizer = PreTrainedTokenizerFast(tokenizer_file=f"{rest[0]}/tokenizer.json", pad_token=rest[2])
cut = dict(truncation=True, max_length=int(rest[1]))
num_tokens = 0
for start in range(0, len(groups), BATCH_SIZE):
    texts = [(prompt, answer) for prompt, pairs in groups[start : start + BATCH_SIZE] for pair in pairs for answer in pair]
    if mode == "row":
        batch = tokenizer.pad([tokenizer(prompt, answer, **cut) for prompt, answer in texts])
    else:
        batch = tokenizer(*map(list, zip(*texts)), padding=True, **cut)
    num_tokens += sum(map(sum, batch["attention_mask"]))
print(json.dumps({"num_tokens": num_tokens}))
