"""The statistics report by Rust tokenizers or sentencepiece, transformers and pandas.

Reads [{data, tokenizer, template?}] on standard input and writes one report for each.
"""
import json
import math
import sys
from pathlib import Path

import numpy as np
import pandas as pd


def counter(path):
    if path.endswith(".model"):
        import sentencepiece

        model = sentencepiece.SentencePieceProcessor(model_file=path)
        return lambda text: len(model.encode(text))
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(Path(path, "tokenizer.json")))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return lambda text: len(tokenizer.encode(text, add_special_tokens=False).ids)


def describe(values):
    summary = pd.Series(values, dtype="float64").describe().to_dict()
    return {key: None if math.isnan(value) else value for key, value in summary.items()}


def above(name, values, limit):
    return {f"num_instances_with_{name}_length_gt_{limit}": int((np.array(values) > limit).sum())}


def messages_report(rows, count):
    turns = [[(turn["role"], count(turn.get("content") or "")) for turn in row["messages"]] for row in rows]
    of_role = lambda role: [length for row in turns for speaker, length in row if speaker == role]
    totals = [sum(length for role, length in row if role in ("user", "assistant")) for row in turns]
    report = {
        "turns_summary": describe([len(row) for row in turns]),
        "user_prompt_lengths_summary": describe(of_role("user")),
        "assistant_response_lengths_summary": describe(of_role("assistant")),
        "total_lengths_summary": describe(totals),
    }
    for limit in (512, 768, 1024, 1536, 2048, 4096):
        report |= above("total", totals, limit)
    longest = np.argsort(totals, kind="stable")[::-1][:100].tolist()
    return report | {"top_100_longest_instances": [rows[index].get("id", index + 1) for index in longest]}


def completion_report(rows, count):
    lengths = {key: [count(row[key]) for row in rows] for key in ("prompt", "completion")}
    lengths["prompt_completion"] = [a + b for a, b in zip(*lengths.values())]
    report = {f"{key}_lengths_summary": describe(values) for key, values in lengths.items()}
    for key, limit in [*((key, 512) for key in lengths), ("completion", 768), ("prompt_completion", 1024)]:
        report |= above(key, lengths[key], limit)
    return report


def templated_report(rows, folder, template):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder)
    source = Path(template).read_text(encoding="utf-8")
    marks = "generation %}" in source or "generation -%}" in source
    options = {"chat_template": source, "return_dict": True, "return_assistant_tokens_mask": marks}
    encoded = [tokenizer.apply_chat_template(row["messages"], tools=row.get("tools"), **options) for row in rows]
    lengths = [len(row["input_ids"]) for row in encoded]
    report = {"templated_lengths_summary": describe(lengths), "total_tokens": sum(lengths)}
    if marks:
        report["trained_lengths_summary"] = describe([sum(row["assistant_masks"]) for row in encoded])
    return report


def report_of(data, tokenizer, template=None):
    with open(data, encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    build = messages_report if "messages" in rows[0] else completion_report
    return {
        "open_instruct": {"num_instances": len(rows)} | build(rows, counter(tokenizer)),
        "templated": templated_report(rows, tokenizer, template) if template else {},
    }


json.dump([report_of(**case) for case in json.load(sys.stdin)], sys.stdout)
