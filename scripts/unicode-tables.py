"""Writes src/core/tokenizer/unicode/ranges.generated.ts by asking Rust `tokenizers` about every code point.

Node's Unicode tables are newer than those that Rust's regular expressions and normalizers were built with, and
change with Node's version. Run this with the interpreter that `node scripts/python.mjs core` prints.
"""

import unicodedata
from pathlib import Path

import tokenizers
from tokenizers import Regex, normalizers, pre_tokenizers

CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
EVERYTHING = "".join(CHARACTERS)


def matched(pattern):
    kept = normalizers.Replace(Regex(f"[^{pattern}]+"), "").normalize_str(EVERYTHING)
    return set(kept)


def removed_by(normalizer):
    return set(CHARACTERS) - set(normalizer.normalize_str(EVERYTHING))


def isolated_by(pre_tokenizer):
    pieces = pre_tokenizer.pre_tokenize_str("aa" + "aa".join(CHARACTERS) + "aa")
    return {piece for piece, _ in pieces if len(piece) == 1}


def words():
    """What `Whitespace` joins to the letters around it."""
    pieces = pre_tokenizers.Whitespace().pre_tokenize_str(" ".join(f"a{character}a" for character in CHARACTERS))
    return {piece[1] for piece, _ in pieces if len(piece) == 3}


def changed_by(normalizer):
    """Each character that the normalizer changes when it stands alone, with what it becomes."""
    alone = [character for character in CHARACTERS if character != "\0"]
    results = normalizer.normalize_str("\0".join(alone)).split("\0")
    return {character: result for character, result in zip(alone, results, strict=True) if character != result}


def bert(**flags):
    off = dict(clean_text=False, handle_chinese_chars=False, strip_accents=False, lowercase=False)
    return normalizers.BertNormalizer(**{**off, **flags})


def ranges(characters):
    """Gaps and lengths in turn, in base 36."""
    numbers, end = [], 0
    for code in sorted(map(ord, characters)):
        if numbers and code == end:
            numbers[-1] += 1
        else:
            numbers += [code - end, 1]
        end = code + 1
    return " ".join(base36(number) for number in numbers)


def base36(number):
    return (base36(number // 36) if number >= 36 else "") + "0123456789abcdefghijklmnopqrstuvwxyz"[number % 36]


nfd = normalizers.NFD()
canonical = changed_by(nfd)
# U+0345 has the highest combining class and U+0334 the lowest, so any other combining mark swaps with one of them.
combining = {
    mark
    for mark in filter(unicodedata.combining, CHARACTERS)
    if any(nfd.normalize_str(pair) != pair for pair in ("\u0345" + mark, mark + "\u0334"))
}
composing = {part for parts in canonical.values() for part in parts[1:]}

tables = {name: matched(rf"\p{{{name}}}") for name in "L Lu Ll Lt Lm Lo M N Nd P S".split()}
tables |= {
    "space": matched(r"\s"),
    "word": words(),
    "numeric": isolated_by(pre_tokenizers.Digits(individual_digits=True)),
    "bertPunctuation": isolated_by(pre_tokenizers.BertPreTokenizer()),
    "bertControl": removed_by(bert(clean_text=True)) - matched(r"\s") | set("\v\f\x85"),
    "bertChinese": set(changed_by(bert(handle_chinese_chars=True))),
    "bertAccent": {character for character, result in changed_by(bert(strip_accents=True)).items() if not result},
    "accent": removed_by(normalizers.StripAccents()),
    "hasLowercase": set(changed_by(normalizers.Lowercase())),
    "normalizable": set(changed_by(normalizers.NFKD())) | combining | set("".join(canonical.values())),
    "unstableInNfc": set(changed_by(normalizers.NFC())) | combining | composing,
}

lines = [f'  {name}: "{ranges(characters)}",\n' for name, characters in tables.items()]
(Path(__file__).parent.parent / "src/core/tokenizer/unicode/ranges.generated.ts").write_text(
    f"// Made by scripts/unicode-tables.py from tokenizers {tokenizers.__version__}. Do not edit.\n"
    f"export const packedRanges = {{\n{''.join(lines)}}};\n"
)
