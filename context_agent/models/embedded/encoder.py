"""Run a converted sentence encoder on the CPU: texts in, a vector for each out.

A query and a batch of documents can be inside the model at once, so a turn never queues behind
the backlog. Python aborts if it shuts down while a thread is inside CTranslate2, so shutdown
waits for the calls that are under way, which are short.
"""

import atexit
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from context_agent.errors import SetupError, describe
from context_agent.models.embedded.cache import converted
from context_agent.models.embedded.checkpoint import read_bert_config, read_json
from context_agent.models.embedded.convert_encoder import (
    FORMAT,
    SETTINGS_FILE,
    WEIGHTS_FOLDER,
    EncoderSettings,
    convert,
)
from context_agent.runtime.fork import never_free, renew_after_fork

_CALLS_AT_ONCE = 2
_BATCH_TOKENS = 512
_MOST_THREADS = 4


class Encoder:
    """A loaded sentence encoder. Any thread may use it."""

    def __init__(self, folder: Path) -> None:
        self.settings = EncoderSettings.model_validate(read_json(folder / SETTINGS_FILE))
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding, tokenizer.truncation = None, Truncation(self.settings.max_tokens)
        self._tokenizer = tokenizer.compile()
        threads = min(max((os.cpu_count() or 1) // _CALLS_AT_ONCE, 1), _MOST_THREADS)
        with _process.inside_ctranslate2():
            self._model = ctranslate2.Encoder(
                str(folder / WEIGHTS_FOLDER),
                compute_type="int8",
                inter_threads=_CALLS_AT_ONCE,
                intra_threads=threads,
            )

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row for each text. What lies past the model's longest input is left out."""
        tokens = [list(self._tokenizer.encode(text).ids) for text in texts]
        vectors: dict[int, NDArray[np.float32]] = {}
        for batch in _batches(tokens):
            with _process.inside_ctranslate2():
                output = self._model.forward_batch([tokens[n] for n in batch])
                states = np.array(output.last_hidden_state)
            for n, state in zip(batch, states, strict=True):
                pooled = len(tokens[n]) if self.settings.pooling == "mean" else 1
                vectors[n] = state[:pooled].mean(axis=0)
        return np.array([vectors[n] for n in range(len(texts))], np.float32)


def _batches(tokens: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """The texts' numbers, in groups of like length, as a batch is padded to its longest."""
    waiting = sorted(range(len(tokens)), key=lambda n: -len(tokens[n]))
    while waiting:
        size = max(1, _BATCH_TOKENS // max(len(tokens[waiting[0]]), 1))
        yield waiting[:size]
        del waiting[:size]


class _Process:
    """This process's encoders, and its calls into them."""

    def __init__(self) -> None:
        self.encoders: dict[Path, Encoder] = {}
        self.loading = threading.Lock()
        self._changed = threading.Condition()
        self._calls = 0
        self._is_exiting = False

    @contextmanager
    def inside_ctranslate2(self) -> Iterator[None]:
        with self._changed:
            if self._is_exiting:
                raise SystemExit  # ends a daemon thread quietly
            self._calls += 1
        try:
            yield
        finally:
            with self._changed:
                self._calls -= 1
                self._changed.notify_all()

    def stop_and_wait(self) -> None:
        with self._changed:
            self._is_exiting = True
            self._changed.wait_for(lambda: not self._calls)


def _start_afresh() -> None:
    """A forked child lacks its encoders' threads. Using one would hang, and so would freeing it."""
    global _process
    for encoder in _process.encoders.values():
        never_free(encoder)
    _process = _Process()


_process = _Process()
atexit.register(lambda: _process.stop_and_wait())
renew_after_fork(_start_afresh)


def encoder_folder(source: str) -> Path:
    """The converted model of a repository or a folder. The first use downloads and converts it."""
    return converted(source, FORMAT, convert, read_bert_config)


def load_encoder(folder: Path) -> Encoder:
    """The process's one encoder for a converted model."""
    with _process.loading:
        if folder not in _process.encoders:
            try:
                _process.encoders[folder] = Encoder(folder)
            except (OSError, RuntimeError, ValueError) as error:
                raise SetupError(
                    f"Cannot load the converted model ({describe(error)}). "
                    f"To have it converted again, delete {folder}"
                ) from error
        return _process.encoders[folder]
