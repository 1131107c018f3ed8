"""Encodes texts with a tokenizer.json and with the SentencePiece model that was made from it."""

import json
import sys

from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer

request = json.load(sys.stdin)
original, converted = Tokenizer.from_file(request["json"]), SentencePieceProcessor(request["model"])
json.dump(
    {
        "training": [original.encode(text, add_special_tokens=False).ids for text in request["texts"]],
        "device": converted.encode(request.get("device_texts", request["texts"])),
    },
    sys.stdout,
)
