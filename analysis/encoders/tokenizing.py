"""Cuts texts into a model's tokens, by the vocabulary in its `tokenizer.json`."""

import json
from base64 import b64decode
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

import tokenizers
from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2


class Tokens(NamedTuple):
    ids: list[int]
    offsets: list[tuple[int, int]]  # The model's own markers have no length.


class Tokenizer(Protocol):
    def __call__(self, text: str) -> Tokens: ...

    def pair(self, first: str, second: str) -> list[int]: ...


def load_tokenizer(file: Path, max_tokens: int) -> Tokenizer:
    described = json.loads(file.read_bytes())
    if described["model"]["type"] == "Unigram":
        return _Unigram(described, max_tokens)
    return _AsPublished(file, max_tokens)


class _AsPublished:
    def __init__(self, file: Path, max_tokens: int) -> None:
        self._tokenizer = tokenizers.Tokenizer.from_file(str(file))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)

    def __call__(self, text: str) -> Tokens:
        encoding = self._tokenizer.encode(text)
        return Tokens(encoding.ids, encoding.offsets)

    def pair(self, first: str, second: str) -> list[int]:
        return list(self._tokenizer.encode(first, second).ids)


class _Unigram:
    """Runs on SentencePiece, which holds such a vocabulary in a fifth of the memory."""

    def __init__(self, described: dict[str, Any], max_tokens: int) -> None:
        template, self._max_tokens = described["post_processor"], max_tokens
        self._first, self._last = (
            template["special_tokens"][part["SpecialToken"]["id"]]["ids"][0]
            for part in template["single"][::2]
        )
        model = cast(Any, sentencepiece_model_pb2).ModelProto()
        kinds = model.SentencePiece
        special = {token["id"]: kinds.CONTROL for token in described["added_tokens"]}
        special[described["model"]["unk_id"]] = kinds.UNKNOWN
        for number, (piece, score) in enumerate(described["model"]["vocab"]):
            model.pieces.add(piece=piece, score=score, type=special.get(number, kinds.NORMAL))
        steps = described["normalizer"].get("normalizers", [described["normalizer"]])
        [table] = filter(None, (step.get("precompiled_charsmap") for step in steps))
        model.normalizer_spec.precompiled_charsmap = b64decode(table)
        self._pieces = SentencePieceProcessor(model_proto=model.SerializeToString())

    def __call__(self, text: str) -> Tokens:
        found, room = self._pieces.encode(text, return_type="offset_mapping"), self._max_tokens - 2
        ids = [self._first, *found["ids"][:room], self._last]
        # A token that opens a word has the spaces before it too, and may have nothing else.
        words = ((end - len(text[start:end].lstrip()), end) for start, end in found["offsets"])
        spans = [(start, max(end, start + 1)) for start, end in words]
        return Tokens(ids, [(0, 0), *spans[:room], (0, 0)])

    def pair(self, first: str, second: str) -> list[int]:
        """If both do not fit, the longer one is cut first."""
        one, other, room = *map(self._pieces.encode, (first, second)), self._max_tokens - 3
        one = one[: max(room // 2, room - len(other))]
        return [self._first, *one, self._last, *other[: room - len(one)], self._last]
