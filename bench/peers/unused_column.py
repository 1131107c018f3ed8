"""Writes 1,000 chats with and without a column of random bytes, or loads the chats of such a file."""

import itertools
import json
import random
import sys

import pyarrow as pa
import pyarrow.parquet as pq

if sys.argv[1] == "make":
    chat, folder, column_size = sys.argv[2:]
    rows = [json.loads(line) for line in itertools.islice(itertools.cycle(open(chat, encoding="utf-8")), 1000)]
    table = pa.table({"messages": [row["messages"] for row in rows]})
    pq.write_table(table, f"{folder}/chats.parquet")
    blobs = pa.array([random.Random(row).randbytes(int(column_size) // len(rows)) for row in range(len(rows))])
    pq.write_table(table.append_column("blob", blobs), f"{folder}/with-blobs.parquet")
else:
    print(pq.read_table(sys.argv[2], columns=["messages"]).num_rows)
