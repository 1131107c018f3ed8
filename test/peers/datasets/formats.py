"""Writes rows as Python's libraries do, and reads what we wrote. A request comes on standard input."""

import gzip
import json
import sys
from pathlib import Path

import datasets
import pandas as pd
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq

datasets.disable_progress_bars()


def write(source, folder):
    rows = [json.loads(line) for line in open(source, encoding="utf-8")]
    table, frame, folder = pa.Table.from_pylist(rows), pd.DataFrame(rows), Path(folder)
    for codec in ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]:
        pq.write_table(table, folder / f"{codec}.parquet", compression=codec, compression_level=1 if codec == "brotli" else None)
    pq.write_table(table, folder / "v2.parquet", data_page_version="2.0", write_page_checksum=True)
    pq.write_table(table, folder / "small-groups.parquet", row_group_size=7)
    pq.write_table(table, folder / "old-lists.parquet", use_compliant_nested_type=False, version="1.0")
    feather.write_feather(table, folder / "feather.arrow", chunksize=500)
    datasets.Dataset(table).save_to_disk(folder / "saved", num_shards=3)
    frame.to_csv(folder / "pandas.csv", index=False)
    frame.to_csv(folder / "utf16.tsv", index=False, sep="\t", encoding="utf-16")
    frame.to_json(folder / "records.json", orient="records", indent=2)
    data = Path(source).read_bytes()
    (folder / "rows.jsonl.gz").write_bytes(gzip.compress(data, 1))
    with pa.CompressedOutputStream(str(folder / "rows.jsonl.zst"), "zstd") as file:
        file.write(data)


def read(path, cache):
    if path.endswith(".csv"):
        return pd.read_csv(path, keep_default_na=False).to_dict("records")
    return list(datasets.Dataset.from_parquet(path, cache_dir=cache))


def write_featured(folder):
    """Features that Arrow's types alone do not give, as Parquet and as a saved dataset."""
    features = datasets.Features(
        question=datasets.Value("string"),
        answer=datasets.Value("large_string"),
        image=datasets.Image(decode=False),
        topic=datasets.ClassLabel(names=["sums", "words"]),
        box=datasets.Array2D((2, 2), "float32"),
    )
    row = {"question": "2+2?", "answer": "4", "image": {"bytes": b"\x89PNG\0", "path": "a.png"}, "topic": 1, "box": [[1, 2], [3, 4]]}
    dataset = datasets.Dataset(pa.Table.from_pylist([row, {**row, "image": {"bytes": b"<svg/>", "path": None}}], features.arrow_schema))
    dataset.to_parquet(f"{folder}/a.parquet")
    dataset.save_to_disk(f"{folder}/saved")


def describe(paths, cache):
    loaded = [datasets.Dataset.from_parquet(path, cache_dir=cache) for path in paths]
    return [{name: f"{feature!r} {list(dataset[name])!r}" for name, feature in dataset.features.items()} for dataset in loaded]


request = json.load(sys.stdin)
json.dump({"write": write, "read": read, "write_featured": write_featured, "describe": describe}[request.pop("action")](**request), sys.stdout)
