"""Saves what TRL prepares for each config beside it, and gives the marked template that it takes for each known one."""

import json
import os
import sys
import types
from pathlib import Path

import training
from harness import output
from trl import chat_template_utils

training.skip_fingerprints()
training.remember_vocabularies()
for config in json.load(sys.stdin):
    os.chdir(Path(config).parent)
    training.build_trl(config)().train_dataset.shuffle(seed=1).save_to_disk(config + ".saved")


def marked(template):
    try:
        owner = types.SimpleNamespace(chat_template=template)
        return chat_template_utils.get_training_chat_template(owner, require_prefix_preservation=False)
    except ValueError:
        return None


templates = [path.read_text(encoding="utf-8") for path in chat_template_utils._CHAT_TEMPLATES_DIR.glob("*.jinja")]
json.dump([[template, marked(template)] for template in templates], output)
output.close()
