"""TRAINER CONFIG: a trainer's own preparation of its rows. The time leaves out its imports, and the tokens are those kept."""
import json
import os
import sys
import time
import types
from importlib.machinery import ModuleSpec
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "test/peers/trainers"))
import harness  # It turns telemetry off.

name, path = sys.argv[1:]
os.chdir(Path(path).parent)


def trl():
    import training
    import trl.trainer.sft_trainer  # noqa: F401

    return lambda: training.build_trl(path)().train_dataset


def unsloth():
    import training

    training.unsloth_module()
    sys.modules["unsloth_zoo.dataset_num_proc"].get_dataset_num_proc = lambda count: count
    return lambda: training.run_unsloth(path)


def mlx_lm():
    import training
    from mlx_lm.tuner.datasets import load_dataset

    def prepare():
        config = types.SimpleNamespace(test=False, **training.load(path))
        rows = load_dataset(config, training.mlx_tokenizer(config.model))[0]
        return [{"input_ids": rows.process(row)[0][: config.max_seq_length]} for row in rows]

    return prepare


def llamafactory():
    import transformers

    transformers.utils.is_torchaudio_available()
    sys.modules["torchaudio"] = types.ModuleType("torchaudio")
    sys.modules["torchaudio"].__spec__ = ModuleSpec("torchaudio", None)
    import yaml
    from llamafactory.data import get_dataset, get_template_and_fix_tokenizer
    from llamafactory.hparams import get_train_args
    from llamafactory.model import load_tokenizer

    transformers.TrainingArguments.parallel_mode = transformers.training_args.ParallelMode.NOT_PARALLEL

    def prepare():
        model, data, arguments, _, _ = get_train_args(yaml.safe_load(Path(path).read_text()))
        loaded = load_tokenizer(model)
        template = get_template_and_fix_tokenizer(loaded["tokenizer"], data)
        return get_dataset(template, model, data, arguments, "sft", **loaded)["train_dataset"]

    return prepare


def axolotl():
    os.environ["AXOLOTL_IS_PREPROCESS"] = "1"
    from axolotl.cli.config import load_cfg
    from axolotl.common.datasets import load_datasets

    return lambda: load_datasets(cfg=load_cfg(path, is_preprocess=True)).train_dataset


if __name__ == "__main__":
    prepare = globals()[name.replace("-", "_")]()
    start = time.perf_counter()
    rows = prepare()
    seconds = time.perf_counter() - start
    print("\n" + json.dumps({"seconds": seconds, "tokens": sum(len(row["input_ids"]) for row in rows)}), file=harness.output, flush=True)
