"""Trains with Rust `tokenizers` as `train-tokenizer` is meant to."""
from tokenizers import ByteLevelBPETokenizer, Regex, pre_tokenizers

NAMED = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]


def train(texts, vocab_size, min_frequency=2, regex=None, own=()):
    tokenizer = ByteLevelBPETokenizer()
    if regex:
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [
                pre_tokenizers.Split(Regex(regex), "isolated"),
                pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
            ]
        )
    tokenizer.train_from_iterator(
        texts, vocab_size=vocab_size, min_frequency=min_frequency, special_tokens=NAMED + list(own), show_progress=False
    )
    return tokenizer
