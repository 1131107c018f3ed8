"""Writes probes.json: what transformers' Jinja makes of each line of ../fixtures/probes.txt.

Run it with the interpreter that `node scripts/python.mjs core` prints.
"""
import json
from pathlib import Path

from transformers.utils.chat_template_utils import _compile_jinja_template

here = Path(__file__).parent
variables = json.loads((here / "../fixtures/variables.json").read_text(encoding="utf-8"))
probes = []
for line in (here / "../fixtures/probes.txt").read_text(encoding="utf-8").split("\n"):
    if not line:
        continue
    source = line.replace("⏎", "\n").replace("␍", "\r").replace("⇥", "\t")
    try:
        outcome = {"text": _compile_jinja_template(source).render(**variables)}
    except Exception as error:
        outcome = {"kind": type(error).__name__, "message": str(error)}
    probes.append(json.dumps({"source": source, **outcome}))
(here / "probes.json").write_text("[\n" + ",\n".join(probes) + "\n]\n")
