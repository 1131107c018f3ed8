"""Reads {model, template, rows} and gives ms-swift's ids and labels for each row, and for both sides of a pair."""
import contextlib
import json
import os
import sys
import tempfile

given = json.load(sys.stdin)
os.environ.update(HF_HUB_OFFLINE="1", MODELSCOPE_CACHE=given["model"], HF_DATASETS_CACHE=given["model"])
with contextlib.redirect_stdout(sys.stderr):
    from swift.dataset import load_dataset
    from swift.model import get_processor
    from swift.template import get_template

    processor = get_processor(given["model"], model_type="qwen2", use_hf=True)
    template = get_template(processor, template_type=given["template"])

    def encode(row):
        with tempfile.NamedTemporaryFile("w", suffix=".jsonl", dir=given["model"], delete=False) as file:
            json.dump(row, file)
        [row], _ = load_dataset(file.name, strict=True, use_hf=True, load_from_cache_file=False)
        is_pair = any(key.startswith("rejected") for key in row)
        template.set_mode("rlhf" if is_pair else "train")
        encoded = template.encode(row)
        sides = ["chosen_", "rejected_"] if is_pair else [""]
        return [{"ids": encoded[f"{side}input_ids"], "labels": encoded[f"{side}labels"]} for side in sides]

    outcomes = [encode(row) for row in given["rows"]]
json.dump(outcomes, sys.stdout)
