"""Says which files load_dataset reads from each folder. Every file holds one row, with the file's name."""

import bz2
import gzip
import json
import lzma
import sys
from pathlib import Path

import datasets
import pyarrow as pa
import pyarrow.parquet as pq

OPENERS = {".xz": lzma.open, ".bz2": bz2.open, ".gz": gzip.open}


def reads(folder, files, card=None, config=None, split="train", **_):
    for name in files:
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".parquet":
            pq.write_table(pa.table({"text": [name]}), path)
            continue
        with OPENERS.get(path.suffix, open)(path, "wt") as file:
            file.write(f"text\n{name}\n" if path.suffix == ".csv" else json.dumps({"text": name}) + "\n")
    if card:
        (folder / "README.md").write_text(f"---\nconfigs: {card}\n---\n")
    try:
        return list(datasets.load_dataset(str(folder), config, split=split, cache_dir=f"{folder}-cache")["text"])
    except (ValueError, FileNotFoundError):
        return None


request = json.load(sys.stdin)
json.dump([reads(Path(request["folder"], f"f{index}"), **case) for index, case in enumerate(request["cases"])], sys.stdout)
