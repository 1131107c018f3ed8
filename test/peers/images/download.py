"""Reads a Hub id and gives the folder of its files, without the weights."""
import json
import sys

from huggingface_hub import snapshot_download

json.dump(snapshot_download(json.load(sys.stdin), allow_patterns=["*.json", "*.jinja", "*.txt"]), sys.stdout)
