"""DATA TOKENIZER PROCESSES: the fastest peer for templated lengths: jinja2, gigatoken and orjson. It makes no mask."""
import gc
import json
import multiprocessing
import os
import sys
from pathlib import Path

gc.disable()
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["RAYON_NUM_THREADS"] = "1"
data, folder, processes = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])


def count(part):
    import gigatoken
    import jinja2
    import orjson

    config = json.loads((folder / "tokenizer_config.json").read_text(encoding="utf-8"))
    environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True)
    environment.filters["tojson"] = lambda value, indent=None: json.dumps(value, ensure_ascii=False, indent=indent)
    template = environment.from_string(config["chat_template"])
    tokenizer = gigatoken.Tokenizer(str(folder / "tokenizer.json"))
    total = 0
    with open(data, "rb") as file:
        while lines := file.readlines(4_000_000):
            rows = map(orjson.loads, lines[part::processes])
            texts = [
                template.render(messages=row["messages"], tools=row.get("tools"), bos_token=config["bos_token"])
                for row in rows
            ]
            total += int(tokenizer.encode_batch(texts).layout.offsets.data[-1])
    return total


with multiprocessing.get_context("fork").Pool(processes) as pool:
    print(json.dumps({"tokens": sum(pool.map(count, range(processes)))}), flush=True)
