"""TRL, Unsloth and mlx-lm, each on a config that `tokenloom` reads too. The key of the model tells whose it is."""

import functools
import importlib.util
import sys
import types

import harness  # It sets the environment before the libraries read it.
import datasets
import yaml

datasets.disable_caching()


def load(path):
    with open(path, encoding="utf-8") as file:
        return yaml.safe_load(file)


def load_folder(folder):
    """Naming the file spares the search for splits."""
    return datasets.load_dataset("json", data_files=f"{folder}/train.jsonl")


@functools.cache
def shared_tokenizer(folder):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder)


def shallow_copy(tokenizer):
    twin = object.__new__(type(tokenizer))
    twin.__dict__.update(tokenizer.__dict__, _special_tokens_map=dict(tokenizer._special_tokens_map))
    return twin


def skip_fingerprints():
    """`map` hashes its function, and with it the whole tokenizer, which takes longer than the work."""
    datasets.arrow_dataset.update_fingerprint = datasets.fingerprint.update_fingerprint = (
        lambda *_: datasets.fingerprint.generate_random_fingerprint()
    )


def remember_vocabularies():
    """Trainers ask for the whole vocabulary again and again, and each copy takes a tenth of a second."""
    from transformers import TokenizersBackend

    known = {}

    def get_vocab(tokenizer):
        key = (tokenizer.name_or_path, *tokenizer.get_added_vocab())
        if key not in known:
            known[key] = tokenizer._tokenizer.get_vocab(with_added_tokens=True)
        return known[key]

    TokenizersBackend.get_vocab = get_vocab
    TokenizersBackend.__len__ = lambda tokenizer: len(get_vocab(tokenizer))


def tiny_model(folder):
    from transformers import AutoConfig, AutoModelForCausalLM

    return AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(folder, vocab_size=8, pad_token_id=None))


def build_trl(path):
    import trl
    from transformers import AutoTokenizer

    config = load(path)
    is_dpo = "beta" in config
    kinds = (trl.ScriptArguments, trl.DPOConfig if is_dpo else trl.SFTConfig, trl.ModelConfig, trl.DatasetMixtureConfig)
    flags = ["--config", path, "--use_cpu", "true", "--bf16", "false", "--report_to", "none", "--output_dir", "out"]
    script, arguments, model_arguments, mixture = trl.TrlParser(kinds).parse_args_and_config(flags)
    loaded = trl.get_dataset(mixture) if mixture.datasets else load_folder(script.dataset_name)
    folder = model_arguments.model_name_or_path
    # Only a template from another model adds tokens. Other changes stay in the copy.
    adds_tokens = not config.get("chat_template_path", ".jinja").endswith(".jinja")
    tokenizer = AutoTokenizer.from_pretrained(folder) if adds_tokens else shallow_copy(shared_tokenizer(folder))
    model, reference = (tiny_model(folder) for _ in range(2))
    given = dict(model=model, args=arguments, train_dataset=loaded[script.dataset_train_split], processing_class=tokenizer)
    return lambda: trl.DPOTrainer(ref_model=reference, **given) if is_dpo else trl.SFTTrainer(**given)


def run_trl(path):
    trainer = build_trl(path)()
    for row in trainer.train_dataset:
        batch = {key: value.tolist() for key, value in trainer.data_collator([row]).items() if hasattr(value, "tolist")}
        if "completion_mask" in batch:
            for ids, seen, mask in zip(batch["input_ids"], batch["attention_mask"], batch["completion_mask"]):
                ids = ids[: sum(seen)]
                yield {"input_ids": ids, "labels": [n if bit else -100 for n, bit in zip(ids, mask)]}
            continue
        start = 0
        for length in row.get("seq_lengths", [len(row["input_ids"])]):
            yield {key: batch[key][0][start : start + length] for key in ("input_ids", "labels")}
            start += length


@functools.cache
def unsloth_module():
    """Unsloth's package refuses to load with no GPU, and its one file of data preparation does not."""
    folder = importlib.util.find_spec("unsloth_zoo").submodule_search_locations[0]
    package = sys.modules["unsloth_zoo"] = types.ModuleType("unsloth_zoo")
    package.__path__ = [folder]
    sys.modules["unsloth_zoo.dataset_num_proc"] = types.SimpleNamespace(get_dataset_num_proc=lambda *_, **__: None)
    return importlib.import_module("unsloth_zoo.dataset_utils")


def run_unsloth(path):
    unsloth, config = unsloth_module(), load(path)
    tokenizer = shared_tokenizer(config["model_name"])
    dataset = load_folder(config["dataset_name"])["train"]
    if "conversations" in dataset.column_names:
        dataset = unsloth.standardize_data_formats(dataset, num_proc=1).rename_column("conversations", "messages")
    masks = config.get("train_on_responses_only", "messages" in dataset.column_names or "response_part" in config)
    arguments = types.SimpleNamespace(max_length=config.get("max_seq_length", 2**30), **config)
    dataset = unsloth.sft_prepare_dataset(types.SimpleNamespace(), dataset, tokenizer, arguments, False, None, "train")
    keys = ("instruction_part", "response_part", "last_response_only", "mask_out_tokens")
    if masks:
        given = {key: config[key] for key in keys if key in config}
        label = unsloth.train_on_responses_only(None, tokenizer=tokenizer, return_function=True, **given)
        # Given a trainer, it goes on to leave out the rows that have no label.
        dataset = dataset.map(label, batched=True).filter(lambda row: any(n != -100 for n in row["labels"]))
    return [{"labels": row["input_ids"], **row} for row in dataset]


@functools.cache
def mlx_tokenizer(folder):
    from mlx_lm.utils import load_tokenizer

    return load_tokenizer(folder)


def run_mlx_lm(path):
    from mlx_lm.lora import CONFIG_DEFAULTS
    from mlx_lm.tuner.datasets import load_dataset
    from mlx_lm.tuner.trainer import iterate_batches

    arguments = types.SimpleNamespace(**{**CONFIG_DEFAULTS, "train": True, **load(path)})
    dataset = load_dataset(arguments, mlx_tokenizer(arguments.model))[0]
    for index in range(len(dataset)):
        batch, bounds = next(iterate_batches([dataset.process(dataset[index])], 1, arguments.max_seq_length))
        offset, length = bounds.tolist()[0]
        ids = batch.tolist()[0][:length]
        yield {"input_ids": ids, "labels": [n if place >= offset else -100 for place, n in enumerate(ids)]}


def run(path):
    config = load(path)
    return (run_trl if "model_name_or_path" in config else run_unsloth if "model_name" in config else run_mlx_lm)(path)


if __name__ == "__main__":
    skip_fingerprints()
    remember_vocabularies()
    harness.serve(run)
