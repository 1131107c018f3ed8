"""Runs a trainer on set-ups. A trainer's script calls `serve(run)`; see harness.ts."""

import json
import os
import sys
import traceback

for name in "AXOLOTL_DO_NOT_TRACK DO_NOT_TRACK HF_HUB_DISABLE_TELEMETRY HF_HUB_OFFLINE HF_DATASETS_DISABLE_PROGRESS_BARS".split():
    os.environ[name] = "1"
os.environ["WANDB_MODE"] = "disabled"
os.environ["TOKENIZERS_PARALLELISM"] = "false"
os.environ["HF_DATASETS_CACHE"] = os.path.join(os.environ["TOKENLOOM_TEST_ROOT"], "datasets")

# Trainers log to standard output, some as soon as they are imported.
output = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)


def serve(run):
    """`run(path)` gets a config's path, in its folder, and gives a dict of `input_ids` and `labels` for each sequence."""
    for folder in json.load(sys.stdin):
        os.chdir(folder)
        try:
            rows = run(os.path.join(folder, "config.yaml"))
            answer = {"rows": [{key: [int(n) for n in row[key]] for key in ("input_ids", "labels")} for row in rows]}
        except (Exception, SystemExit):
            answer = {"error": traceback.format_exc()[-3000:]}
        with open("answer.tmp", "w") as file:
            json.dump(answer, file)
        os.replace("answer.tmp", "answer.json")
    output.write("null")
    output.close()
