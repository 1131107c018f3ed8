"""For each case, the first difference between our tokenizer.json and the one that Rust trains, or null."""
import json
import sys
from pathlib import Path

from rust_trainer import train


def difference(case):
    with open(case["data"], encoding="utf-8", newline="\n") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    theirs = json.loads(train(texts, case["vocab_size"], case["min_frequency"], case.get("regex")).to_str())
    ours = json.loads((Path(case["out"]) / "tokenizer.json").read_text("utf-8"))
    for rank, (a, b) in enumerate(zip(ours["model"]["merges"], theirs["model"]["merges"])):
        if a != b:
            return f"merge {rank}: {a} against {b}"
    return next((key for key in theirs if ours[key] != theirs[key]), None)


json.dump([difference(case) for case in json.load(sys.stdin)], sys.stdout)
