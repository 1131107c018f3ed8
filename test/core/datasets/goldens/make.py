"""Writes these files with pyarrow, pandas and datasets. Run it in this folder with the `core` environment."""

import datetime
import decimal
import json
import shutil

import datasets
import pandas as pd
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq

types = pa.table(
    {
        "text": ["\ufeffcafé 😊" * 40, "", None],
        "big": pa.array([2**62 + 1, -3, None], pa.int64()),
        "unsigned": pa.array([2**64 - 1, 0, 1], pa.uint64()),
        "float": [1.0, 0.1, float("nan")],
        "flag": [True, False, None],
        "ids": pa.array([[1, -100], [], None], pa.list_(pa.int32())),
        "turns": [[{"role": "user", "weight": 1.0}], [{"role": None, "weight": 0.5}, None], []],
        "category": pa.array(["a", "b", "a"]).dictionary_encode(),
        "large": pa.array(["x", "y", "z"], pa.large_string()),
        "map": pa.array([[("k", 1)], [], None], pa.map_(pa.string(), pa.int64())),
        "day": [datetime.date(2024, 2, 29), None, None],
        "price": pa.array([decimal.Decimal("1.50"), None, None], pa.decimal128(5, 2)),
    }
)
pq.write_table(types, "types.parquet")
pq.write_table(types, "types-v2-zstd.parquet", compression="zstd", data_page_version="2.0", row_group_size=2)
pq.write_table(types, "types-gzip.parquet", compression="gzip", use_dictionary=False)
feather.write_feather(types, "types-lz4.arrow", compression="lz4")
feather.write_feather(types, "types-zstd.arrow", compression="zstd", chunksize=2)
with pa.ipc.new_stream("types-stream.arrow", types.schema) as stream:
    stream.write_table(types)
plain = lambda value: float(value) if isinstance(value, decimal.Decimal) else value.isoformat()
with open("types.jsonl", "w", encoding="utf-8") as file:
    for row in types.to_pylist(maps_as_pydicts="strict"):
        print(json.dumps(row, default=plain, ensure_ascii=False, separators=(",", ":")), file=file)

# One row group that is too large to read at once, whose pages end inside rows. The test makes the same rows.
rows = [
    {"id": i, "messages": [{"role": "ab"[j % 2], "content": f"{i} {j} " + "x" * 3000} for j in range(i % 7)]}
    for i in range(1000)
]
pq.write_table(pa.Table.from_pylist(rows), "large-group.parquet", compression="zstd", write_batch_size=37, data_page_size=300_000)

calls = [{"city": "Oslo"}, {"n": 1}, {"n": 1.5}]
turns = [[{"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": call}}]}] for call in calls]
pq.write_table(pa.table({"messages": turns}), "filled-nulls.parquet")

chat = [
    {"id": 1, "messages": [{"role": "user", "content": 'It\'s "é",\n\\ 😊'}, {"role": "assistant", "content": "[1]"}]},
    {"id": 2, "messages": [{"role": "user", "content": "None"}, {"role": "assistant", "content": "4"}]},
]
with open("chat.jsonl", "w") as file:
    file.writelines(json.dumps(row) + "\n" for row in chat)
with open("chat.jsonl", "rb") as file, pa.CompressedOutputStream("chat.jsonl.zst", "zstd") as packed:
    packed.write(file.read())
pd.DataFrame(chat).to_csv("chat-literals.csv", index=False)
dataset = datasets.Dataset.from_list(chat)
dataset.to_parquet("chat.parquet")
pd.read_parquet("chat.parquet").to_csv("chat-numpy.csv", index=False)
shutil.rmtree("chat-saved", ignore_errors=True)
datasets.DatasetDict(train=dataset, test=dataset.select([1])).save_to_disk("chat-saved", num_shards={"train": 2, "test": 1})
