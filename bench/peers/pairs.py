"""Building and collating pairs the Python way: pairs.py build DATA OUT, or pairs.py row|batch DATA TOKENIZER LENGTH.

`build` groups WebGPT rows in a dict with the standard library alone. `row` then collates as Open-Assistant does, one
call of the tokenizer for each sequence, and `batch` with one call for each batch, which uses every core. Neither
writes its batches.
"""

import json
import sys

BATCH_SIZE = 8


def build(path):
    prompts = {}
    with open(path, encoding="utf-8") as file:
        for line in file:
            row = json.loads(line)
            answers = row["answer_0"], row["answer_1"]
            if row["score_0"] == row["score_1"] or answers[0] == answers[1] or not all(map(str.strip, answers)):
                continue
            pair = answers if row["score_0"] > row["score_1"] else answers[::-1]
            prompts.setdefault(row["question"]["full_text"], []).append(pair)
    return list(prompts.items())


mode, data, *rest = sys.argv[1:]
groups = build(data)
if mode == "build":
    with open(rest[0], "w", encoding="utf-8") as out:
        for prompt, pairs in groups:
            out.write(json.dumps({"prompt": prompt, "pairs": pairs}, ensure_ascii=False) + "\n")
    sys.exit()

from transformers import AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(rest[0])
tokenizer.pad_token = tokenizer.eos_token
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
