"""Writes a SentencePiece BPE model as the tokenizer.json that gives the same ids, for the peers that need one."""

import sys

from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer, normalizers
from tokenizers.models import BPE

model = SentencePieceProcessor(model_file=sys.argv[1])
vocabulary = {model.id_to_piece(id): id for id in range(len(model))}
merges = [
    (piece[:cut], piece[cut:])
    for piece in sorted(vocabulary, key=lambda piece: -model.get_score(vocabulary[piece]))
    for cut in range(len(piece) - 1, 0, -1)
    if piece[:cut] in vocabulary and piece[cut:] in vocabulary
]
tokenizer = Tokenizer(BPE(vocabulary, merges, unk_token="<unk>", fuse_unk=True, byte_fallback=True))
tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
tokenizer.save(sys.argv[2])
