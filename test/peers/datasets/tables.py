"""Writes tables as pyarrow, Polars, DuckDB and pandas do, and judges them with pyarrow. A request comes on standard input."""

import base64
import datetime
import decimal
import json
import random
import sys
import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq


def plain(value):
    """A value of pyarrow in the form that docs/datasets.md gives it."""
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return base64.b64encode(value).decode()
    if isinstance(value, datetime.datetime):
        utc = value.astimezone(datetime.UTC) if value.tzinfo else value
        return utc.replace(tzinfo=None).isoformat(timespec="milliseconds") + "Z"
    if isinstance(value, decimal.Decimal):
        return float(value)
    return str(value) if isinstance(value, uuid.UUID) else value.isoformat()


def read(path):
    with open(path, "rb") as file:
        start = file.read(4)
    if str(path).endswith(".parquet"):
        table = pq.ParquetFile(path, page_checksum_verification=True).read()
    else:
        table = (pa.ipc.open_file if start == b"ARRO" else pa.ipc.open_stream)(path).read_all()
    table.validate(full=True)
    return table


def lines(path):
    rows = read(path).to_pylist(maps_as_pydicts="strict")
    return [json.dumps(row, default=plain, ensure_ascii=False, separators=(",", ":")) for row in rows]


def common_table(count):
    """The types that all four libraries have."""
    rng = random.Random(1)
    text = lambda: " ".join(rng.choice(["é", "你好", "😊", "shoes", "a longer piece of text"]) for _ in range(rng.randrange(9)))
    turn = lambda: {"role": rng.choice(["user", "assistant"]), "content": text(), "weight": rng.choice([1.0, 0.5, None])}
    columns = {
        "text": (pa.string(), text),
        "messages": (None, lambda: [turn() for _ in range(rng.randrange(4))]),
        "ids": (pa.list_(pa.list_(pa.int32())), lambda: [[rng.randrange(-100, 150000) for _ in range(n)] for n in range(rng.randrange(4))]),
        "image": (None, lambda: {"bytes": b"\x89PNG" + rng.randbytes(rng.randrange(30)), "path": rng.choice([None, "a.png"])}),
        "small": (pa.int8(), lambda: rng.randrange(-128, 128)),
        "unsigned": (pa.uint32(), lambda: rng.randrange(2**32)),
        "big": (pa.int64(), lambda: rng.randrange(-(2**63), 2**63)),
        "single": (pa.float32(), rng.random),
        "flag": (pa.bool_(), lambda: rng.random() < 0.5),
        "kind": (pa.dictionary(pa.int32(), pa.string()), lambda: rng.choice("abc")),
        "price": (pa.decimal128(20, 3), lambda: decimal.Decimal(rng.randrange(-(10**19), 10**19)).scaleb(-3)),
        "day": (pa.date32(), lambda: datetime.date.fromordinal(rng.randrange(700000, 740000))),
        "clock": (pa.time64("us"), lambda: datetime.time(rng.randrange(24), 5, 9, rng.choice([0, 120000, 7]))),
        "moment": (pa.timestamp("us"), lambda: rng.randrange(-(10**15), 10**15)),
        "zoned": (pa.timestamp("ms", "UTC"), lambda: rng.randrange(10**12)),
        "a.b": (pa.int32(), lambda: 1),
        "a": (None, lambda: {"b": 2}),
    }
    return pa.table(
        {name: pa.array([None if row % 7 == 3 else make() for row in range(count)], type) for name, (type, make) in columns.items()}
    )


def layouts_table():
    """The types that are Arrow's alone, or rare."""
    lists = [[1, 2], None, []]
    return pa.table(
        {
            "view": pa.array(["short", None, "longer than twelve bytes é"], pa.string_view()),
            "binary": pa.array([b"\xff\x00", b"text", None], pa.large_binary()),
            "fixed": pa.array([b"\xff\x00", b"ab", None], pa.binary(2)),
            "large": pa.array(lists, pa.large_list(pa.uint64())),
            "list_view": pa.array(lists, pa.list_view(pa.int16())),
            "pair": pa.array([[1, 2], [3, None], [5, 6]], pa.list_(pa.float64(), 2)),
            "half": pa.array([1.5, None, -2.0], pa.float16()),
            "nothing": pa.nulls(3),
            "map": pa.array([[(2, "b"), (1, None)], [], None], pa.map_(pa.int32(), pa.string())),
            "order": [{"2": 1, "1": 2, "__proto__": 3}, None, {"2": None, "1": 4, "__proto__": 5}],
            "seconds": pa.array([0, 86399, None], pa.time32("s")),
            "oslo": pa.array([-1000, 1_700_000_000_123_456_000, None], pa.timestamp("ns", "Europe/Oslo")),
            "wide": pa.array([decimal.Decimal("-1.25"), None, decimal.Decimal(10**40)], pa.decimal256(50, 2)),
            "id": pa.array([uuid.UUID(int=2**100 + 5).bytes, None, bytes(16)], pa.uuid()),
            "tags": pa.array([["a", "b"], ["a"], None], pa.list_(pa.dictionary(pa.int8(), pa.string()))),
        }
    )


def write_stream(table, path, **options):
    with pa.ipc.new_stream(str(path), table.schema) as stream:
        stream.write_table(table, **options)


def write(folder, count):
    """Gives the rows that pyarrow reads from each file."""
    import duckdb
    import polars

    table, folder = common_table(count), Path(folder)
    pq.write_table(table, folder / "pyarrow.parquet")
    feather.write_feather(table, folder / "pyarrow.feather")
    write_stream(table, folder / "pyarrow.arrows")
    frame = polars.from_arrow(table)
    frame.write_parquet(folder / "polars.parquet")
    frame.write_ipc(folder / "polars.arrow")
    frame.write_ipc_stream(folder / "polars.arrows")
    duckdb.from_arrow(table).write_parquet(str(folder / "duckdb.parquet"))
    # pyarrow refuses the differences that DuckDB writes for unsigned integers in this version.
    duckdb.from_arrow(table).query("t", f"copy (select * exclude (unsigned) from t) to '{folder / 'duckdb-v2.parquet'}' (parquet_version v2)")
    table.to_pandas().to_parquet(folder / "pandas.parquet")
    table.to_pandas().to_feather(folder / "pandas.feather")
    pq.write_table(layouts_table(), folder / "layouts.parquet")
    feather.write_feather(layouts_table(), folder / "layouts.arrow")
    pq.write_table(table, folder / "plain.parquet", compression="none", use_dictionary=False, store_schema=False)
    pq.write_table(table, folder / "int96.parquet", use_deprecated_int96_timestamps=True, data_page_version="2.0", compression="zstd")
    return {path.name: lines(path) for path in folder.iterdir()}


def refused(paths):
    def is_refused(path):
        try:
            read(path)
        except (pa.ArrowException, OSError, UnicodeDecodeError):
            return True
        return False

    return [is_refused(path) for path in paths]


def differences(pairs):
    """For each source and our Parquet of it, the columns that differ from those of pyarrow's own Parquet."""

    def differing(source, converted):
        expected, actual = read(source), read(converted)
        if not source.endswith(".parquet"):
            pq.write_table(expected, f"{converted}.peer.parquet")
            expected = read(f"{converted}.peer.parquet")
        assert expected.column_names == actual.column_names
        is_same = lambda a, b: a.type == b.type and (a.equals(b) or repr(a.to_pylist()) == repr(b.to_pylist()))
        return [f"{name}: {actual[name].type} for {expected[name].type}" for name in expected.column_names if not is_same(expected[name], actual[name])]

    return [differing(*pair) for pair in pairs]


if __name__ == "__main__":
    request = json.load(sys.stdin)
    json.dump({"write": write, "refused": refused, "differences": differences}[request.pop("action")](**request), sys.stdout)
