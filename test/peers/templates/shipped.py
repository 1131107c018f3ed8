"""Reads a package's name and gives the paths of the chat templates that it ships."""
import json
import sys
from importlib.util import find_spec
from pathlib import Path

folder = Path(find_spec(json.load(sys.stdin)).submodule_search_locations[0])
json.dump(sorted(map(str, folder.rglob("*.jinja"))), sys.stdout)
