"""Run a converted sentence encoder on the CPU: texts in, a vector for each out.

A query and a batch of documents can be inside the model at once, so a turn never queues behind
the backlog.
"""

import os
import re
import string
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from context_agent.models.embedded.checkpoint import read_json
from context_agent.models.embedded.convert import ENCODER_SETTINGS, WEIGHTS_FOLDER
from context_agent.models.embedded.process import calls

_CALLS_AT_ONCE = 2
_BATCH_TOKENS = 512
_MOST_THREADS = 4
_FIGURES_AND_SIGNS = re.compile(f"[0-9 {re.escape(string.punctuation)}]+")


class Encoder:
    """A loaded sentence encoder. Any thread may use it."""

    def __init__(self, folder: Path) -> None:
        self.settings = SimpleNamespace(**read_json(folder / ENCODER_SETTINGS))
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        threads = min(max((os.cpu_count() or 1) // _CALLS_AT_ONCE, 1), _MOST_THREADS)
        self._model = ctranslate2.Encoder(
            str(folder / WEIGHTS_FOLDER),
            compute_type="int8",
            inter_threads=_CALLS_AT_ONCE,
            intra_threads=threads,
        )

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row for each text. One that is too long for the model gets the mean of its parts."""
        parts = [self._parts(text) for text in texts]
        vectors = iter(self._vectors([tokens for each in parts for tokens in each]))
        return np.array([np.mean([next(vectors) for _ in each], axis=0) for each in parts])

    def _parts(self, text: str) -> list[list[int]]:
        """The text's tokens, or those of its halves, until each part is short enough."""
        tokens = list(self._tokenizer.encode(text).ids)
        if len(tokens) > self.settings.max_tokens:
            # Figures and signs take the most tokens, and would drown what is said beside them.
            text = _FIGURES_AND_SIGNS.sub(" ", text)
            tokens = list(self._tokenizer.encode(text).ids)
        if len(tokens) <= self.settings.max_tokens or len(text) < 2:
            return [tokens]
        middle = len(text) // 2
        cut = max(text.rfind(" ", middle // 2, middle), 0) or middle
        return self._parts(text[:cut]) + self._parts(text[cut:])

    def _vectors(self, tokens: Sequence[list[int]]) -> list[NDArray[np.float32]]:
        vectors: dict[int, NDArray[np.float32]] = {}
        for batch in _batches(tokens):
            with calls.inside():
                output = self._model.forward_batch([tokens[n] for n in batch])
                states = np.array(output.last_hidden_state)
            for n, state in zip(batch, states, strict=True):
                pooled = len(tokens[n]) if self.settings.pooling == "mean" else 1
                vectors[n] = state[:pooled].mean(axis=0)
        return [vectors[n] for n in range(len(tokens))]


def _batches(tokens: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """The texts' numbers, in groups of like length, as a batch is padded to its longest."""
    waiting = sorted(range(len(tokens)), key=lambda n: -len(tokens[n]))
    while waiting:
        size = max(1, _BATCH_TOKENS // max(len(tokens[waiting[0]]), 1))
        yield waiting[:size]
        del waiting[:size]
