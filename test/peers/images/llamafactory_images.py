"""The rows that the real LLaMA-Factory trains on, with the model's real processor."""

import os
import sys
import types
import uuid
from importlib.machinery import ModuleSpec

sys.path.append(os.path.join(os.path.dirname(__file__), "..", "trainers"))
from harness import serve

import datasets.fingerprint
import transformers

transformers.utils.is_torchaudio_available()
sys.modules["torchaudio"] = types.ModuleType("torchaudio")
sys.modules["torchaudio"].__spec__ = ModuleSpec("torchaudio", None)

from llamafactory.data import get_dataset, get_template_and_fix_tokenizer
from llamafactory.hparams import get_train_args
from llamafactory.model import load_tokenizer
from omegaconf import OmegaConf
from transformers.training_args import ParallelMode, TrainingArguments

TrainingArguments.parallel_mode = ParallelMode.NOT_PARALLEL
datasets.fingerprint.update_fingerprint = lambda *_: uuid.uuid4().hex[:16]
datasets.disable_caching()


def run(path):
    config = OmegaConf.to_container(OmegaConf.load(path))
    model_args, data_args, training_args, _, _ = get_train_args({"output_dir": "saves", **config})
    loaded = load_tokenizer(model_args)
    template = get_template_and_fix_tokenizer(loaded["tokenizer"], data_args)
    return get_dataset(template, model_args, data_args, training_args, "sft", **loaded)["train_dataset"]


serve(run)
