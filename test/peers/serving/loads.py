"""Says whether AutoTokenizer loads each folder."""

import json
import sys

from transformers import AutoTokenizer


def loads(folder):
    try:
        return bool(AutoTokenizer.from_pretrained(folder))
    # Without protobuf, any failure of the constructor becomes an ImportError.
    except (ValueError, AttributeError, ImportError):
        return False


json.dump([loads(folder) for folder in json.load(sys.stdin)], sys.stdout)
