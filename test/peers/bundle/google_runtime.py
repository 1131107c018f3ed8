"""Loads each bundle in LiteRT-LM and sends it one message."""

import json
import sys

import litert_lm


def converse(path, prompt):
    with litert_lm.Engine(path, cache_dir=":nocache") as engine, engine.create_conversation() as conversation:
        text = conversation.render_message_to_string({"role": "user", "content": prompt})
        start = [] if engine.bos_token_id is None else [engine.bos_token_id]
        result = {"prompt_ids": start + engine.tokenize(text), "stop_ids": engine.eos_token_ids}
        try:
            result["reply"] = str(conversation.send_message(prompt))
        except RuntimeError:
            result["reply"] = None
        return {**result, "num_tokens": conversation.token_count}


request = json.load(sys.stdin)
json.dump([converse(path, request["prompt"]) for path in request["paths"]], sys.stdout)
