"""The sequences and steps of real runs of a tiny model. A short run is trained to its end."""

import json
import sys
import tempfile

import datasets
from accelerate.data_loader import prepare_data_loader
from torch.utils.data import DataLoader
from transformers import AutoTokenizer, DataCollatorForSeq2Seq, LlamaConfig, LlamaForCausalLM
from transformers import Trainer, TrainerCallback, TrainingArguments
from trl import SFTConfig, SFTTrainer

request = json.load(sys.stdin)
answer, sys.stdout = sys.stdout, sys.stderr
datasets.disable_progress_bars()
tokenizer = AutoTokenizer.from_pretrained(request["tokenizer"])
rows = datasets.Dataset.from_list(request["rows"])


class SkipLongRuns(TrainerCallback):
    def on_train_begin(self, args, state, control, **_):
        if state.max_steps > 12:
            raise StopIteration


def run(kind, settings, devices, count, folder):
    size = dict(hidden_size=8, intermediate_size=8, num_hidden_layers=1, num_attention_heads=1)
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **size))
    common = dict(output_dir=folder, use_cpu=True, bf16=False, report_to=[], save_strategy="no", disable_tqdm=True)
    data = rows.select(range(count))
    if kind == "sft":
        args = SFTConfig(**common, **settings, gradient_checkpointing=False, loss_type="nll")
        trainer = SFTTrainer(model, args, train_dataset=data, processing_class=tokenizer)
    else:
        ids = [tokenizer.apply_chat_template(row["messages"])["input_ids"] for row in data]
        data = datasets.Dataset.from_dict({"input_ids": ids, "labels": ids})
        trainer = Trainer(model, TrainingArguments(**common, **settings), DataCollatorForSeq2Seq(tokenizer), data)
    args, count = trainer.args, len(trainer.train_dataset)
    if devices > 1:
        # The loader of one process among several, as accelerate makes it.
        loader = DataLoader(range(count), args.per_device_train_batch_size, drop_last=args.dataloader_drop_last)
        values = trainer.set_initial_training_values(args, prepare_data_loader(loader, None, devices, 0))
        return {"num_sequences": count, "steps": values[-1]}
    trainer.add_callback(SkipLongRuns())
    try:
        return {"num_sequences": count, "steps": trainer.train().global_step}
    except StopIteration:
        return {"num_sequences": count, "steps": trainer.state.max_steps}


with tempfile.TemporaryDirectory() as folder:
    json.dump([run(**setup, folder=folder) for setup in request["setups"]], answer)
