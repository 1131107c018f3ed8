"""Given {"fetch": [[repository, file], …]}, prints their paths. Given {"file", "texts"}, prints the reference's ids."""

import json
import sys

request = json.load(sys.stdin.buffer)
if "fetch" in request:
    from huggingface_hub import hf_hub_download

    answer = [hf_hub_download(repository, name) for repository, name in request["fetch"]]
elif request["file"].endswith(".model"):
    from sentencepiece import SentencePieceProcessor

    answer = SentencePieceProcessor(model_file=request["file"]).encode(request["texts"])
else:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(request["file"])
    if hasattr(tokenizer, "compile"):  # Version 1.
        options = dict(add_special_tokens=False, padding=None, truncation=None)
        encodings = tokenizer.compile().encode_batch(request["texts"], **options)
    else:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        encodings = tokenizer.encode_batch_fast(request["texts"], add_special_tokens=False)
    answer = [[int(id) for id in encoding.ids] for encoding in encodings]
print(json.dumps(answer, separators=(",", ":")))
