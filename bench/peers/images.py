"""make FOLDER TOKENIZER ROWS GIGABYTES writes photos, rows and a model. count ROWS MODEL PROCESSES totals the processor's ids."""
import io
import json
import random
import shutil
import sys
import time
from pathlib import Path

TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{% for part in m.content %}"
    "{{ '<|vision_start|><|image_pad|><|vision_end|>' if part.type == 'image' else part.text }}"
    "{% endfor %}<|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SIZES = [(640, 480), (800, 600), (1024, 768), (1280, 720), (1080, 1350), (1920, 1080)]


def photo(size):
    from PIL import Image

    grain = Image.effect_noise((size[0] // 3, size[1] // 3), 60).resize(size, Image.BICUBIC).convert("RGB")
    buffer = io.BytesIO()
    grain.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def messages(index):
    question = [{"type": "image", "text": ""}, {"type": "text", "text": f"What is in picture {index}?"}]
    return [{"role": "user", "content": question}, {"role": "assistant", "content": [{"type": "text", "text": "Grain."}]}]


def make(folder, tokenizer, num_rows, gigabytes):
    import pyarrow
    import pyarrow.parquet

    folder = Path(folder)
    shutil.copytree(tokenizer, folder / "model")
    settings = {"image_processor_type": "Qwen2VLImageProcessor", "min_pixels": 3136, "max_pixels": 1003520}
    (folder / "model/preprocessor_config.json").write_text(json.dumps({**settings, "processor_class": "Qwen2_5_VLProcessor"}))
    (folder / "model/config.json").write_text('{"model_type": "qwen2_5_vl"}')
    (folder / "model/chat_template.jinja").write_text(TEMPLATE)
    photos = [photo(size) for size in SIZES]
    pick = random.Random(0).choice
    with open(folder / "rows.jsonl", "w") as rows:
        for index in range(int(num_rows)):
            (folder / f"{index}.jpg").write_bytes(pick(photos))
            print(json.dumps({"messages": messages(index), "images": [str(folder / f"{index}.jpg")]}), file=rows)

    # Row groups of 100, as `datasets` writes images. The bytes after each image's end keep them all distinct.
    def group(first):
        images = [[{"bytes": pick(photos) + b"%d" % index, "path": None}] for index in range(first, first + 100)]
        return pyarrow.table({"messages": [messages(index) for index in range(first, first + 100)], "images": images})

    path = folder / "rows.parquet"
    with pyarrow.parquet.ParquetWriter(path, group(0).schema) as writer:
        for first in range(0, 10**9, 100):
            writer.write_table(group(first))
            if path.stat().st_size >= float(gigabytes) * 1e9:
                break


def count(rows, model, processes):
    import datasets
    from transformers import AutoProcessor

    processor = AutoProcessor.from_pretrained(model)

    def measure(row):
        text = processor.apply_chat_template(row["messages"])
        return {"length": len(processor(text=[text], images=row["images"])["input_ids"][0])}

    datasets.disable_caching()
    dataset = datasets.load_dataset("json", data_files=rows, split="train", cache_dir=str(Path(rows).parent / "cache"))
    start = time.perf_counter()
    lengths = dataset.map(measure, num_proc=int(processes), remove_columns=dataset.column_names)["length"]
    print(json.dumps({"seconds": time.perf_counter() - start, "tokens": sum(lengths)}))


{"make": make, "count": count}[sys.argv[1]](*sys.argv[2:])
