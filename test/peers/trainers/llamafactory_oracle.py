"""The rows that the real LLaMA-Factory trains on, for a config."""

import copy
import sys
import types
import uuid
from importlib.machinery import ModuleSpec
from unittest.mock import MagicMock

from harness import serve  # First, since it sets the environment.

import datasets
import datasets.fingerprint
import transformers

# Only rows with sound use it. transformers has looked for it by now, and found none.
transformers.utils.is_torchaudio_available()
sys.modules["torchaudio"] = types.ModuleType("torchaudio")
sys.modules["torchaudio"].__spec__ = ModuleSpec("torchaudio", None)

from llamafactory.data import get_dataset, get_template_and_fix_tokenizer
from llamafactory.data.template import TEMPLATES
from llamafactory.hparams import get_train_args
from llamafactory.model import load_tokenizer
from omegaconf import OmegaConf
from transformers.training_args import ParallelMode, TrainingArguments

# The trainer wants to be started by torchrun. Hashing a tokenizer for the cache takes longer than a set-up does.
TrainingArguments.parallel_mode = ParallelMode.NOT_PARALLEL
datasets.fingerprint.update_fingerprint = lambda *_: uuid.uuid4().hex[:16]
datasets.disable_caching()
datasets.disable_progress_bars()

DECLARED = copy.deepcopy(TEMPLATES)
tokenizers = {}


def tokenizer_for(model_args, template):
    """A template changes its tokenizer, so each has its own."""
    key = str((model_args.model_name_or_path, model_args.add_tokens, model_args.add_special_tokens, template))
    if key not in tokenizers:
        if len(tokenizers) > 8:
            del tokenizers[next(iter(tokenizers))]
        tokenizers[key] = load_tokenizer(model_args)["tokenizer"]
    return tokenizers[key]


def run(path):
    config = OmegaConf.to_container(OmegaConf.load(path))
    model_args, data_args, training_args, finetuning_args, _ = get_train_args({"output_dir": "saves", **config})
    if data_args.template in DECLARED:
        TEMPLATES[data_args.template] = copy.deepcopy(DECLARED[data_args.template])
    tokenizer = tokenizer_for(model_args, data_args.template)
    template = get_template_and_fix_tokenizer(tokenizer, data_args)
    stage = "rm" if finetuning_args.stage == "dpo" else finetuning_args.stage
    # A template for images needs a processor even for rows that have none.
    processor = MagicMock(image_seq_length=1, boi_token="", full_image_sequence="")
    rows = get_dataset(template, model_args, data_args, training_args, stage, tokenizer, processor)["train_dataset"]
    if stage == "rm":
        return [
            {key: row[f"{side}_{key}"] for key in ("input_ids", "labels")}
            for row in rows
            for side in ("chosen", "rejected")
        ]
    return [part for row in rows for part in (unpacked(row) if data_args.packing else [row])]


def unpacked(row):
    """Positions start again at each row of a pack, and stay at 0 in its padding."""
    starts = [index for index, position in enumerate(row["position_ids"]) if position == 0]
    return [
        {key: row[key][start:end] for key in ("input_ids", "labels")}
        for start, end in zip(starts, starts[1:])
        if end - start > 1
    ]


serve(run)
