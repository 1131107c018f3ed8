"""Writes the rarer tables and archives. Run it in this folder with the `tables` environment and zstd."""

import subprocess
import sys

import pandas as pd
import polars
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as encryption

sys.path.append("../../../peers/datasets")
from tables import common_table, layouts_table, lines


def write_rows(path):
    with open(f"{path}.jsonl", "w", encoding="utf-8") as file:
        file.writelines(line + "\n" for line in lines(path))


layouts = layouts_table()
kinds, places = pa.array([0, 1, 0], pa.int8()), pa.array([0, 0, 1], pa.int32())
layouts = layouts.append_column("union", pa.UnionArray.from_dense(kinds, places, [pa.array([1, None]), pa.array(["a"])]))
layouts = layouts.append_column("runs", pa.RunEndEncodedArray.from_arrays([2, 3], ["a", None]))
feather.write_feather(layouts, "layouts.arrow", compression="uncompressed")
write_rows("layouts.arrow")

common = common_table(5)
polars.from_arrow(common).write_ipc("polars.arrow")
write_rows("polars.arrow")
encodings = {"text": "DELTA_BYTE_ARRAY", "image.bytes": "DELTA_LENGTH_BYTE_ARRAY", "big": "DELTA_BINARY_PACKED", "small": "DELTA_BINARY_PACKED", "single": "BYTE_STREAM_SPLIT", "flag": "RLE"}
pq.write_table(common, "encodings.parquet", use_dictionary=False, column_encoding=encodings, compression="none", store_schema=False, write_statistics=False)
write_rows("encodings.parquet")

pq.write_table(pa.table({"n": pa.array([1] * 40_000, pa.int8())}), "many-pages.parquet", max_rows_per_page=1, compression="none", write_statistics=False)
subprocess.run(["zstd", "-qf", "-19", "--rm", "many-pages.parquet"], check=True)


class Keys(encryption.KmsClient):
    def wrap_key(self, key, name):
        return key.hex()


for name, is_footer_plain in [("encrypted.parquet", False), ("encrypted-column.parquet", True)]:
    config = encryption.EncryptionConfiguration("footer", column_keys={"key": ["secret"]}, plaintext_footer=is_footer_plain)
    properties = encryption.CryptoFactory(lambda _: Keys()).file_encryption_properties(encryption.KmsConnectionConfig(), config)
    pq.write_table(pa.table({"text": ["a"], "secret": ["b"]}), name, encryption_properties=properties)

chat = open("chat.jsonl", "rb").read()
for name, flags in [("checked", []), ("long30", ["--long=30"]), ("long31", ["--long=31"])]:
    with open(f"{name}.jsonl.zst", "wb") as file:
        subprocess.run(["zstd", "--no-compress-literals", *flags], input=chat, stdout=file, check=True)

frame = pd.read_json("chat.jsonl", lines=True)
frame.to_json("pandas-columns.json")
frame.to_json("pandas-split.json", orient="split")
frame.to_json("pandas-index.json", orient="index")
