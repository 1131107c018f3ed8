"""Builds each .litertlm in `build` with litert-lm-builder, and lists the sections of each file in `read`."""

import hashlib
import io
import json
import sys

from google.protobuf import json_format
from litert_lm_builder import litertlm_builder as builder
from litert_lm_builder import litertlm_peek as peek
from litert_lm_builder.runtime.proto.llm_metadata_pb2 import LlmMetadata


def build(out, metadata, tokenizer, models, system=()):
    with open(out + ".pb", "wb") as file:
        file.write(json_format.ParseDict(metadata, LlmMetadata()).SerializeToString())
    bundle = builder.LitertLmFileBuilder()
    for key, value, dtype in system:
        bundle.add_system_metadata(builder.Metadata(key, value, builder.DType(dtype)))
    bundle.add_llm_metadata(out + ".pb")
    (bundle.add_hf_tokenizer if tokenizer.endswith(".json") else bundle.add_sentencepiece_tokenizer)(tokenizer)
    for model_type, path in models.items():
        bundle.add_tflite_model(path, builder.TfLiteModelType(model_type))
    with open(out, "wb") as file:
        bundle.build(file)


def read(path):
    listing = io.StringIO()
    peek.peek_litertlm_file(path, None, listing)
    header = peek.read_litertlm_header(path, io.StringIO()).SectionMetadata()
    sections = []
    with open(path, "rb") as file:
        for section in map(header.Objects, range(header.ObjectsLength())):
            file.seek(section.BeginOffset())
            data = file.read(section.EndOffset() - section.BeginOffset())
            sections.append(
                {
                    "type": section.DataType(),
                    "model_type": peek.get_model_type(section),
                    "offset": section.BeginOffset(),
                    "size": len(data),
                    "sha256": hashlib.sha256(data).hexdigest(),
                }
            )
    return {"sections": sections, "listing": listing.getvalue()}


request = json.load(open(sys.argv[1]) if len(sys.argv) > 1 else sys.stdin)
for config in request.get("build", []):
    build(**config)
json.dump([read(path) for path in request.get("read", [])], sys.stdout)
