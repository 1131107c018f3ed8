"""The fastest peer: gigatoken on all cores, orjson, large batches, no garbage collection and no pandas."""

import gc
import os
import sys

gc.disable()
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import gigatoken
import numpy as np
import orjson
from stats_report import report

tokenizer = gigatoken.Tokenizer(sys.argv[2])
report(lambda texts: np.diff(tokenizer.encode_batch(texts).layout.offsets.data), orjson.loads)
sys.stdout.flush()
# Freeing the vocabulary would only add time.
os._exit(0)
