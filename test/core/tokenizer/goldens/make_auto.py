"""Writes auto.json: small tokenizer folders of every kind, and what transformers' AutoTokenizer makes of each.

It needs the `core` environment with tiktoken and mistral-common. A file's content is a JSON value or a string, or
`{"from": FIXTURE, "as": FORM}` for one that `folder_of` here and in ../auto.test.ts derives from a fixture.
"""

import base64
import json
import os
import shutil
import tempfile
from pathlib import Path

os.environ["TIKTOKEN_CACHE_DIR"] = ""

from tokenizers import Tokenizer
from transformers import AutoTokenizer, GenerationConfig
from transformers.convert_slow_tokenizer import bytes_to_unicode

FIXTURES = Path(__file__).parent.parent / "fixtures"
GPT2 = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
BYTES = GPT2 | {"use_regex": False}
WORDS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|%s| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
TEXTS = [
    "ok<|verdict|>", " the <|verdict|> x", "<|end|>the <tool> a<new><old> <|pad|><|endoftext|>", "<s>[INST] the</s> x<mask> <img><unk>",
    "The camelCase's  12345\n\n\tcafe\u0301 \u4f60\u597d\u4e16\u754c (the) \U0001f600", "[CLS] The Tokens [MASK] [NEW] [new]", "",
]


def split(digits):
    step = {"type": "Split", "pattern": {"Regex": WORDS % digits}, "behavior": "Isolated", "invert": False}
    return {"type": "Sequence", "pretokenizers": [step, BYTES]}


def token(content, special=True, **flags):
    return {"content": content, "single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": special} | flags


OWN = [token("<|endoftext|>"), token("<|end|>"), token("<tool>", False), token("<old>")]
DECODER = {str(1500 + place): entry for place, entry in enumerate(OWN)}
ADDED = {"added_tokens": [entry | {"id": int(id)} for id, entry in DECODER.items()]}
QWEN = {"tokenizer.json": {"from": "byte-level.json", "with": ADDED | {"normalizer": {"type": "NFC"}, "pre_tokenizer": split(r"\p{N}")}}}
LLAMA3 = {"tokenizer.json": {"from": "byte-level.json", "with": ADDED | {"pre_tokenizer": split(r"\p{N}{1,3}")}}}
BERT_STEP = {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True, "strip_accents": None, "lowercase": False}
CASED = {"tokenizer.json": {"from": "wordpiece.json", "with": {"normalizer": BERT_STEP}}}
PAIRS = {"vocab.json": {"from": "byte-level.json", "as": "vocab"}, "merges.txt": {"from": "byte-level.json", "as": "merges"}}
PIECES = {"vocab.txt": {"from": "wordpiece.json", "as": "lines"}}
RANKS = {"from": "byte-level.json", "as": "ranks"}
TEKKEN = {"config": {"pattern": WORDS % r"\p{N}", "default_vocab_size": 1400, "default_num_special_tokens": 30}}
TEKKEN_TOKENS = [{"rank": rank, "token_str": text} for rank, text in enumerate(["<unk>", "<s>", "</s>", "<img>"])]


def config(name="PreTrainedTokenizerFast", **settings):
    return {"tokenizer_config.json": ({"tokenizer_class": name} if name else {}) | settings}


def model(kind, **settings):
    return {"config.json": {"model_type": kind} | settings}


CASES = {}
for name in ["Qwen2Tokenizer", "PreTrainedTokenizerFast"]:
    for case, files in {
        "additional_special_tokens": config(name, additional_special_tokens=["<|verdict|>"], added_tokens_decoder=DECODER),
        "a token only in added_tokens_decoder": config(name, added_tokens_decoder=DECODER | {"1504": token("<|verdict|>", lstrip=True)}),
        "a gap in added_tokens_decoder": config(name, added_tokens_decoder=DECODER | {"1600": token("<new>"), "1510": token("<|verdict|>")}),
        "a renamed token": config(name, added_tokens_decoder=DECODER | {"1503": token("<new>")}),
        "a token that the config lacks": config(name, added_tokens_decoder={"1500": OWN[0], "1501": OWN[1]}),
        "changed flags": config(name, eos_token="<|end|>", added_tokens_decoder=DECODER | {"1501": token("<|end|>", rstrip=True), "1502": token("<tool>", lstrip=True, rstrip=True)}),
        "added_tokens.json": config(name) | {"added_tokens.json": {"<|verdict|>": 1505, "<new>": 1504}},
        "older files beside added_tokens_decoder": config(name, added_tokens_decoder=DECODER) | {"added_tokens.json": {"<new>": 1504}, "special_tokens_map.json": {"bos_token": "<s>"}},
        "named tokens": config(name, pad_token="<|pad|>", image_token="<img>", bos_token="<s>", unk_token=None, extra_special_tokens=["<new>"]),
        "special_tokens_map.json": config(name, eos_token="<old>") | {"special_tokens_map.json": {"eos_token": token("<|verdict|>", rstrip=True), "additional_special_tokens": ["<new>"]}},
        "extra_special_tokens by name": config(name, extra_special_tokens={"image_token": "<img>"}, additional_special_tokens=["<new>"]),
        "split_special_tokens": config(name, split_special_tokens=True, eos_token="<|end|>"),
    }.items():
        CASES[f"{case}, as {name}"] = QWEN | files
CASES |= {
    "DeepSeek-V3's class and type": LLAMA3 | config("LlamaTokenizerFast") | model("deepseek_v3"),
    "a byte-level LlamaTokenizer with no type": LLAMA3 | config("LlamaTokenizerFast"),
    "Granite 4's class and type": LLAMA3 | config("GPT2Tokenizer") | model("granitemoehybrid"),
    "GPT2Tokenizer over another split": LLAMA3 | config("GPT2Tokenizer") | model("llama"),
    "the type qwen2 over another split": LLAMA3 | config("LlamaTokenizerFast") | model("qwen2"),
    "the type qwen3 with the generic class": LLAMA3 | config() | model("qwen3"),
    "the type qwen3_5 over Qwen 2's split": QWEN | config("Qwen2Tokenizer") | model("qwen3_5"),
    "Qwen2Tokenizer over another split": LLAMA3 | config("Qwen2Tokenizer"),
    "a cased file with no do_lower_case": CASED | config("BertTokenizer"),
    "a cased file with do_lower_case": CASED | config("BertTokenizer", do_lower_case=False),
    "generation_config.json": QWEN | config(eos_token="<|end|>") | model("llama", eos_token_id=5) | {"generation_config.json": {"eos_token_id": 0}},
    "generation_config.json with no eos": QWEN | config(eos_token="<|end|>") | model("llama", eos_token_id=5) | {"generation_config.json": {"bos_token_id": 1}},
    "config.json alone": QWEN | config(eos_token="<|end|>") | model("llama", eos_token_id=[5, 1501]),
    "config.json with a text_config": QWEN | config(eos_token="<|end|>") | model("gemma3", text_config={"eos_token_id": 7}),
    "vocab.json by model_type": PAIRS | model("gpt2"),
    "vocab.json with a prefix space and a start": PAIRS | config("GPT2Tokenizer", add_prefix_space=True, add_bos_token=True),
    "vocab.json of Qwen 2": PAIRS | config("Qwen2Tokenizer", added_tokens_decoder=DECODER, eos_token="<|end|>"),
    "vocab.json with added_tokens.json": PAIRS | config("Qwen2Tokenizer") | {"added_tokens.json": {"<|verdict|>": 1500}},
    "vocab.json of GPT-NeoX": PAIRS | config("GPTNeoXTokenizer", add_eos_token=True),
    "vocab.json of RoBERTa": PAIRS | model("roberta"),
    "vocab.txt by model_type": PIECES | model("bert") | {"added_tokens.json": {"[NEW]": 400}},
    "vocab.txt of a cased DistilBERT": PIECES | config("DistilBertTokenizer", do_lower_case=False, tokenize_chinese_chars=False),
    "tiktoken ranks": {"tokenizer.model": RANKS} | config(bos_token="<s>", add_bos_token=True, added_tokens_decoder={"1500": token("<s>"), "1503": token("<|verdict|>")}),
    "tekken.json": {"tekken.json": RANKS | {"as": "tekken", "with": TEKKEN | {"special_tokens": TEKKEN_TOKENS}}} | config(bos_token="<s>", eos_token="</s>"),
    "an early tekken.json": {"tekken.json": RANKS | {"as": "tekken", "with": TEKKEN}} | config(bos_token="<s>", add_bos_token=True),
    "a Llama .model with added tokens": {"tokenizer.model": {"from": "llama-style.model"}} | config("LlamaTokenizer", add_bos_token=True) | {"added_tokens.json": {"<|verdict|>": 5000}},
    "a legacy Llama .model with a pad token": {"tokenizer.model": {"from": "llama-style.model"}} | config("LlamaTokenizer", legacy=True, pad_token="<|pad|>"),
    "a Gemma .model with added tokens": {"tokenizer.model": {"from": "gemma-style.model"}} | config("GemmaTokenizer", additional_special_tokens=["<|verdict|>"]),
}


def derived(source):
    fixture = json.loads((FIXTURES / source["from"]).read_text())
    vocab = fixture["model"]["vocab"]
    tokens = sorted(vocab, key=vocab.get)
    byte_of = {character: byte for byte, character in bytes_to_unicode().items()}
    encoded = lambda text: base64.b64encode(bytes(byte_of[character] for character in text)).decode()
    match source.get("as"):
        case "vocab":
            return vocab
        case "merges":
            return "#version: 0.2\n" + "".join(" ".join(pair) + "\n" for pair in fixture["model"]["merges"])
        case "lines":
            return "".join(text + "\n" for text in tokens)
        case "ranks":
            return "".join(f"{encoded(text)} {rank}\n" for rank, text in enumerate(tokens))
        case "tekken":
            return source["with"] | {"vocab": [{"token_bytes": encoded(text)} for text in tokens]}
    return fixture | source["with"]


def folder_of(files, folder):
    for name, content in files.items():
        if content.get("from", "").endswith(".model"):
            shutil.copy(FIXTURES / content["from"], folder / name)
        else:
            content = derived(content) if "from" in content else content
            (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))


def steps_of(tokenizer):
    """How a backend cuts each text into words."""
    normalize = tokenizer.normalizer.normalize_str if tokenizer.normalizer else str
    cut = tokenizer.pre_tokenizer.pre_tokenize_str
    return [[word for word, _ in cut(normalize(text))] for text in [*TEXTS, "x\u0301\u0316y"]]


def stop_ids(folder):
    """As PreTrainedModel.from_pretrained finds its generation config."""
    if (folder / "generation_config.json").exists():
        ids = GenerationConfig.from_pretrained(folder).eos_token_id
    else:
        ids = GenerationConfig.from_pretrained(folder, config_file_name="config.json", _from_model_config=True).eos_token_id
    return [] if ids is None else [ids] if isinstance(ids, int) else ids


cases = []
for name, files in CASES.items():
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        folder_of(files, folder)
        tokenizer = AutoTokenizer.from_pretrained(folder)
        own = "tokenizer.json" in files and Tokenizer.from_file(str(folder / "tokenizer.json"))
        expected = {
            "differs": bool(own) and steps_of(own) != steps_of(tokenizer.backend_tokenizer),
            "ids": [tokenizer.encode(text, add_special_tokens=False) for text in TEXTS],
            "added": {entry.content: id for id, entry in tokenizer.added_tokens_decoder.items()},
            "named": tokenizer.special_tokens_map,
            "paddingSide": tokenizer.padding_side,
        }
        if not own:
            expected["framed"] = tokenizer.encode("")
        if "eos_token_id" in json.dumps(files):
            expected["stopIds"] = stop_ids(folder)
        cases.append(json.dumps({"name": name, "files": files} | expected, separators=(",", ":")))
Path(__file__).with_name("auto.json").write_text('{"texts":%s,"cases":[\n%s\n]}\n' % (json.dumps(TEXTS), ",\n".join(cases)))
