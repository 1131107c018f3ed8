"""The usual script: transformers one text at a time, and pandas, as open-instruct does it."""

import sys

import pandas as pd
from stats_report import report
from transformers import PreTrainedTokenizerFast

tokenizer = PreTrainedTokenizerFast(tokenizer_file=sys.argv[2])
report(
    lambda texts: [len(tokenizer(text, truncation=False, add_special_tokens=False)["input_ids"]) for text in texts],
    describe=lambda values: pd.Series(values).describe().to_dict(),
)
