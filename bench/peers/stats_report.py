"""What the statistics peers share: reading rows in batches, and the report that is made from their lengths.

Each peer is run as `SCRIPT DATA TOKENIZER_FILE`. Rows of `messages` give open-instruct's report, and rows of `text`
a summary of their lengths.
"""

import json
import sys

import numpy as np

USER, ASSISTANT, OTHER = 0, 1, 2
ROLES = {"user": USER, "assistant": ASSISTANT}


def describe(values):
    """pandas' describe(), without the time that it takes to import pandas."""
    low, middle, high = np.percentile(values, [25, 50, 75])
    figures = [len(values), values.mean(), values.std(ddof=1), values.min(), low, middle, high, values.max()]
    return dict(zip(["count", "mean", "std", "min", "25%", "50%", "75%", "max"], map(float, figures)))


def messages_report(lengths, roles, turns, ids, describe):
    roles, turns = np.array(roles), np.array(turns)
    totals = np.add.reduceat(np.where(roles == OTHER, 0, lengths), np.cumsum(turns) - turns)
    return {
        "num_instances": len(turns),
        "turns_summary": describe(turns),
        "user_prompt_lengths_summary": describe(lengths[roles == USER]),
        "assistant_response_lengths_summary": describe(lengths[roles == ASSISTANT]),
        "total_lengths_summary": describe(totals),
        **{
            f"num_instances_with_total_length_gt_{limit}": int((totals > limit).sum())
            for limit in (512, 768, 1024, 1536, 2048, 4096)
        },
        "top_100_longest_instances": [ids[row] for row in np.argsort(totals, kind="stable")[::-1][:100]],
    }


def report(count_tokens, loads=json.loads, describe=describe, batch_size_in_bytes=8 << 20):
    """`count_tokens` takes a list of texts and gives their lengths."""
    lengths, roles, turns, ids = [], [], [], []
    with open(sys.argv[1], "rb", buffering=1 << 20) as file:
        while lines := file.readlines(batch_size_in_bytes):
            rows = list(map(loads, lines))
            if "messages" in rows[0]:
                messages = [message for row in rows for message in row["messages"]]
                roles += [ROLES.get(message["role"], OTHER) for message in messages]
                turns += [len(row["messages"]) for row in rows]
                ids += [row["id"] for row in rows]
                lengths.append(count_tokens([message["content"] for message in messages]))
            else:
                lengths.append(count_tokens([row["text"] for row in rows]))
    lengths = np.concatenate(lengths).astype(np.int64)
    if turns:
        result = messages_report(lengths, roles, turns, ids, describe)
    else:
        result = {"num_instances": len(lengths), "text_lengths_summary": describe(lengths)}
    print(json.dumps(result, indent=4))
