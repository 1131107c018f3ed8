"""Rust `tokenizers` in batches, on all cores, with no offsets."""

import sys

from stats_report import report
from tokenizers import Tokenizer

tokenizer = Tokenizer.from_file(sys.argv[2])
tokenizer.no_truncation()
tokenizer.no_padding()
report(
    lambda texts: [len(encoding) for encoding in tokenizer.encode_batch_fast(texts, add_special_tokens=False)],
    batch_size_in_bytes=2 << 20,
)
