"""Writes src/core/tokenizer/auto/classes.generated.ts by asking transformers about its tokenizer classes.

Run this with the interpreter that `node scripts/python.mjs core` prints, when that library's version changes.
"""

import inspect
import json
from pathlib import Path

import transformers
from transformers.models.auto import tokenization_auto as auto

GENERIC = {"TokenizersBackend", "PythonBackend", "MistralCommonBackend"}


def describe(cls):
    owner = next(base for base in cls.__mro__ if "__init__" in vars(base))
    defaults = {name: parameter.default for name, parameter in inspect.signature(cls.__init__).parameters.items()}
    facts = {
        "tokens": {name: value for name, value in defaults.items() if name.endswith("_token") and isinstance(value, str)},
        # A class with a constructor of its own takes only the vocabulary from a tokenizer.json.
        "rebuilds": "__init__" in vars(cls),
        "padsLeft": cls.padding_side == "left",
        "hasTypeIds": "token_type_ids" in cls.model_input_names,
        "pipeline": owner.__name__,
    }
    if not owner.__dict__.get("model") and owner is not transformers.TokenizersBackend:
        # Such as DistilBertTokenizer, which only passes its arguments on.
        parent = owner.__mro__[1]
        if parent is not transformers.TokenizersBackend and issubclass(parent, transformers.TokenizersBackend):
            inherited = describe(parent)
            facts |= {"tokens": inherited["tokens"] | facts["tokens"], "pipeline": inherited["pipeline"]}
    return {name: value for name, value in facts.items() if value}


by_model_type = {kind: name.removesuffix("Fast") for kind, name in auto.TOKENIZER_MAPPING_NAMES.items() if name}
names = set(by_model_type.values()) | {name for name in dir(transformers) if name.endswith("Tokenizer")}
classes = {}
for name in sorted(names - GENERIC):
    try:
        cls = auto.tokenizer_class_from_name(name)
        if issubclass(cls, transformers.TokenizersBackend) and cls is not transformers.TokenizersBackend:
            classes[name] = describe(cls)
    except (ImportError, TypeError, AttributeError):
        pass

model_types = {}
for kind, name in sorted(by_model_type.items()):
    model_types.setdefault("TokenizersBackend" if name in GENERIC else name, []).append(kind)


def table(rows):
    return "{\n" + "".join(f"  {name}: {json.dumps(value, ensure_ascii=False)},\n" for name, value in rows.items()) + "}"


text = f"""// Written by scripts/tokenizer-classes.py from transformers {transformers.__version__}.
import type {{ TokenizerClass }} from "./tokenizer-class";

export const classes: Record<string, TokenizerClass> = {table(classes)};

/** The model types that each class is registered for. */
export const modelTypes: Record<string, string[]> = {table(model_types)};

/** For these, the registered class wins over the one that the files name. */
export const overridingModelTypes = {json.dumps(sorted(auto.MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS))};

/** Hub ids whose tokenizer.json is always taken as it is. A `*` stands for any ending. */
export const genericModelIds = {json.dumps(auto.MODEL_IDS_TO_TOKENIZERS_BACKEND)};
"""
(Path(__file__).parent.parent / "src/core/tokenizer/auto/classes.generated.ts").write_text(text)
