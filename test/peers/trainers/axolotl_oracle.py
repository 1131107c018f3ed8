"""The ids and labels that axolotl makes from a config."""

import copy
import functools
import gc
import os
import types

from harness import serve  # First: it turns telemetry off.

import datasets
from axolotl.cli.config import load_cfg
from axolotl.common.datasets import load_datasets, load_preference_datasets
from axolotl.core.trainers.dpo.trainer import AxolotlDPOTrainer
from axolotl.loaders import load_tokenizer
from axolotl.prompt_tokenizers import PromptTokenizingStrategy
from transformers import AutoTokenizer
from trl.trainer.dpo_trainer import DataCollatorForPreference

# As `axolotl preprocess` sets it.
os.environ["AXOLOTL_IS_PREPROCESS"] = "1"

# These only save time: each map would start a worker, and hash and copy the tokenizer, and each run would load it.
datasets.disable_progress_bars()
datasets.arrow_dataset.update_fingerprint = lambda *_: datasets.fingerprint.generate_random_fingerprint()
datasets.fingerprint.update_fingerprint = datasets.arrow_dataset.update_fingerprint
datasets.arrow_dataset.generate_fingerprint = datasets.arrow_dataset.update_fingerprint
datasets.Dataset.save_to_disk = lambda *_, **__: None
PromptTokenizingStrategy.__deepcopy__ = lambda self, _: self
real_map = datasets.Dataset.map
datasets.Dataset.map = lambda self, *args, **kwargs: real_map(
    self, *args, **{**kwargs, "num_proc": None, "keep_in_memory": True}
)
real_from_pretrained = AutoTokenizer.from_pretrained


@functools.lru_cache(maxsize=12)
def loaded(path, _edits):
    return real_from_pretrained(path)


def run(config):
    cfg = load_cfg(config, is_preprocess=True, dataset_prepared_path=f"{config}.prepared")
    edits = repr([cfg.special_tokens, cfg.tokens])
    AutoTokenizer.from_pretrained = lambda path, **_: copy.copy(loaded(path, edits))
    if not cfg.rl:
        rows = load_datasets(cfg=cfg).train_dataset
        return [{"input_ids": row["input_ids"], "labels": row["labels"]} for row in rows]

    # The trainer's own preparation and collator, without the model that its constructor wants.
    tokenizer = load_tokenizer(cfg)
    trainer = AxolotlDPOTrainer.__new__(AxolotlDPOTrainer)
    trainer._tokenizer = tokenizer
    args = types.SimpleNamespace(dataset_num_proc=None, max_length=cfg.sequence_len, truncation_mode="keep_start")
    pairs = load_preference_datasets(cfg=cfg).train_dataset
    collate = DataCollatorForPreference(tokenizer.pad_token_id, max_length=cfg.sequence_len)
    sides = []
    for pair in trainer._prepare_dataset(pairs, tokenizer, args, "train") if len(pairs) else []:
        batch = collate([pair])
        for ids, attended, trained in zip(batch["input_ids"], batch["attention_mask"], batch["completion_mask"]):
            labels = ids.masked_fill(trained == 0, -100)
            sides.append({"input_ids": ids[attended == 1].tolist(), "labels": labels[attended == 1].tolist()})
    return sides


gc.freeze()
serve(run)
