"""`make SOURCE FOLDER` writes a JSONL file in other formats. `load` and `convert` are what `datasets` needs for them."""

import gzip
import shutil
import sys
import tempfile

import datasets

datasets.disable_progress_bars()
action, source, target = sys.argv[1:4]

with tempfile.TemporaryDirectory() as cache:
    load = datasets.Dataset.from_parquet if source.endswith(".parquet") else datasets.Dataset.from_json
    dataset = load(source, cache_dir=cache)
    if action == "make":
        import pyarrow.parquet as pq

        dataset.to_parquet(f"{target}/chat.parquet", batch_size=1000)
        pq.write_table(dataset.data.table, f"{target}/one-group.parquet")
        with open(source, "rb") as plain, gzip.open(f"{target}/chat.jsonl.gz", "wb", 6) as packed:
            shutil.copyfileobj(plain, packed)
    elif action == "load":
        print(sum(len(batch["messages"]) for batch in dataset.iter(1000)))
    elif target.endswith(".parquet"):
        dataset.to_parquet(target)
    else:
        dataset.to_json(target, force_ascii=False)
