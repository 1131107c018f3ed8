"""train_tokenizer.py TRAINER DATA VOCAB_SIZE OUT: trains a byte-level BPE on the text column, split as GPT-2 splits."""
import json
import sys

trainer, data, size, out = sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4]
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
PATTERN = r"""'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"""
texts = (json.loads(line)["text"] for line in open(data, "rb"))

if trainer == "tokenizers":
    from tokenizers import ByteLevelBPETokenizer

    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(texts, vocab_size=size, special_tokens=SPECIAL, show_progress=False)
    tokenizer.save(out)
elif trainer == "gigatoken":
    import gigatoken

    gigatoken.train_bpe(gigatoken.JsonlFileSource([data], field="text"), size, SPECIAL)
elif trainer == "rustbpe":
    import rustbpe

    rustbpe.Tokenizer().train_from_iterator(texts, size - len(SPECIAL), pattern=PATTERN)
else:
    import bpeasy

    bpeasy.train_bpe(texts, PATTERN, 128, size - len(SPECIAL))
