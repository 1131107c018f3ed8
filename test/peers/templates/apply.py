"""Reads [{tokenizer, template, variables, rows}] and gives apply_chat_template's outcome for each row."""
import json
import sys
from functools import cache

from transformers import PreTrainedTokenizerFast

load = cache(PreTrainedTokenizerFast.from_pretrained)


def outcome(group, line):
    row = json.loads(line)
    tokenizer = load(group["tokenizer"])
    options = dict(
        chat_template=group["template"],
        tools=row.get("tools"),
        documents=row.get("documents"),
        add_generation_prompt=row.get("generation_prompt", False),
        **group["variables"],
        **row.get("chat_template_kwargs", {}),
    )
    try:
        text = tokenizer.apply_chat_template(row["messages"], tokenize=False, **options)
    except Exception as error:
        return {"error": str(error)}
    encoded = tokenizer.apply_chat_template(row["messages"], return_assistant_tokens_mask=True, **options)
    return {"text": text, "ids": encoded["input_ids"], "mask": encoded["assistant_masks"]}


json.dump([[outcome(group, line) for line in group["rows"]] for group in json.load(sys.stdin)], sys.stdout)
