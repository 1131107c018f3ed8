"""Writes globs.json: the files that `datasets` finds for each pattern, and for each card's list of patterns."""

import json
import tempfile
from pathlib import Path

from datasets import load_dataset
from datasets.data_files import resolve_pattern

FILES = [
    "Law (US)/train-0.jsonl", "Law US/train-0.jsonl", "Data (1)/a.jsonl", "Data 1/a.jsonl", "c++/a.jsonl", "{a,b}/c.jsonl",
    "train.jsonl", "valid.jsonl", "^up.jsonl", "!not.jsonl", "-.jsonl", "].jsonl", "[x.jsonl", "\U0001f600.jsonl", "$1.jsonl",
    "a/1.jsonl", "a/b/2.jsonl", "a/b/c/3.jsonl", "a/.hidden.jsonl", "a/.cache/4.jsonl", "a/__pycache__/5.jsonl",
    "a/__6.jsonl", "a/config.json", "a/dataset_info.json", "a/README.md",
]
PATTERNS = [
    "Law (US)/train-*", "Data (1)/*.jsonl", "c++/*", "{a,b}/*", "*/train-*", "* (*)/*", "[!t]*", "[^t]*", "!*", "$*",
    "[a-u]*.jsonl", "[!a-u]*.jsonl", "[u-a]*", "[!u-a]*", "[]]*", "[!]]*", "[t-]*", "[-t]*", "[[]*", "[x*", "[!]*", "?.jsonl",
    "**", "**/*.jsonl", "a/*", "a/**", "a/**/*.jsonl", "**/b/**", "**/**/3.jsonl", "*/*/*", "a/.*", "a/.cache/*", "**/.*/*",
    "a/__*/*", "*/config.json", "*/*.json", "TRAIN*",
]
CARDS = [["Law (US)/train-*"], ["[tv]*.jsonl", "train.jsonl"], ["train.jsonl", "absent-*"], ["train.jsonl", "absent.jsonl"]]


def matches(root, pattern):
    try:
        return sorted(Path(path).relative_to(root).as_posix() for path in resolve_pattern(pattern, str(root)))
    except FileNotFoundError:
        return []


def rows(root, patterns, cache):
    config = {"config_name": "default", "data_files": [{"split": "train", "path": patterns}]}
    (root / "README.md").write_text(f"---\nconfigs: {json.dumps([config])}\n---\n")
    try:
        return list(load_dataset(str(root), split="train", cache_dir=cache)["text"])
    except FileNotFoundError:
        return None


with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as cache:
    root = Path(folder)
    for name in FILES:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(json.dumps({"text": name}) + "\n")
    golden = {
        "files": FILES,
        "patterns": [[pattern, matches(root, pattern)] for pattern in PATTERNS],
        "cards": [[patterns, rows(root, patterns, cache)] for patterns in CARDS],
    }
Path(__file__).with_name("globs.json").write_text(json.dumps(golden) + "\n")
