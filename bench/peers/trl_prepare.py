"""CONFIG: what TRL's trainer does before its first step, from its own config. It prints the tokens that it kept."""
import json
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "test/peers/trainers"))
import training

# Imports and the model are left out of the time, and loading the data is in it.
import trl.trainer.sft_trainer

start = time.perf_counter()
rows = training.build_trl(sys.argv[1])().train_dataset
seconds = time.perf_counter() - start
print(json.dumps({"seconds": seconds, "tokens": sum(len(ids) for ids in rows["input_ids"])}))
