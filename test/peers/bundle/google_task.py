"""Runs MediaPipe's bundler on each config of a JSON list, and lists the entries of each file in `read`."""

import hashlib
import json
import struct
import sys
import zipfile
from unittest.mock import MagicMock

# The package imports its model converter, which wants these. The bundler itself never calls them.
for name in ("jax", "jax.numpy", "torch"):
    sys.modules[name] = MagicMock()

from mediapipe.tasks.python.genai.bundler import llm_bundler


def entries(path):
    with zipfile.ZipFile(path) as archive, open(path, "rb") as file:
        for info in archive.infolist():
            file.seek(info.header_offset + 26)
            offset = info.header_offset + 30 + sum(struct.unpack("<HH", file.read(4)))
            with archive.open(info) as data:
                digest = hashlib.file_digest(data, "sha256").hexdigest()
            yield {"name": info.filename, "offset": offset, "size": info.file_size, "sha256": digest}


request = json.load(open(sys.argv[1]) if len(sys.argv) > 1 else sys.stdin)
for config in request.get("build", []):
    llm_bundler.create_bundle(llm_bundler.BundleConfig(**config))
json.dump([list(entries(path)) for path in request.get("read", [])], sys.stdout)
