"""The rewrite of Rust `tokenizers`, version 1, in batches on all cores. transformers does not accept it yet."""

import gc
import sys

import orjson
from stats_report import report
from tokenizers import Tokenizer

gc.disable()
tokenizer = Tokenizer.from_file(sys.argv[2]).compile()
options = dict(add_special_tokens=False, padding=None, truncation=None)
report(lambda texts: [len(encoding) for encoding in tokenizer.encode_batch(texts, **options)], orjson.loads)
