"""Reads {templates, rows, variables}. Gives each row's text under each template, and the prompt before each answer."""
import json
import sys
from pathlib import Path

from transformers.utils.chat_template_utils import render_jinja_template

given = json.load(sys.stdin)


def render(template, row, count, prompt):
    try:
        texts, _ = render_jinja_template(
            [row["messages"][:count]],
            tools=row.get("tools"),
            chat_template=template,
            add_generation_prompt=prompt,
            **given["variables"],
            **row.get("variables", {}),
        )
        return texts[0]
    except Exception:
        return None


def outcome(template, row):
    answers = [index for index, message in enumerate(row["messages"]) if message["role"] == "assistant"]
    return {"text": render(template, row, None, False), "prompts": {i: render(template, row, i, True) for i in answers}}


sources = [Path(path).read_text(encoding="utf-8") for path in given["templates"]]
json.dump([[outcome(source, row) for row in given["rows"]] for source in sources], sys.stdout)
