"""Run a converted model: prompt tokens in, a stream of reply tokens out.

Decoding is greedy. A repetition penalty would also penalise the remembered facts that a reply
should copy from its prompt, so a reply that has fallen into a loop is ended instead.
"""

import threading
import weakref
from collections.abc import Callable, Generator, Sequence
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import ctranslate2

from context_agent.errors import ModelError, describe
from context_agent.models.embedded.shutdown import calls
from context_agent.runtime.fork import ForkSafeLock, never_free, renew_after_fork

_LOOP_REPEATS = 3
_LOOP_TOKENS = 48
"""A loop is this long at least, so that a table's rule or a large round number is not one."""

_one_at_a_time = ForkSafeLock()  # a reply fills the cores anyway


class Decoder:
    """Generates reply tokens with CTranslate2, on a thread of its own."""

    def __init__(self, folder: Path, end_tokens: Sequence[int]) -> None:
        self._folder, self._end_tokens = folder, list(end_tokens)
        self._model: Any = None
        renew_after_fork(self._drop_model)
        with _one_at_a_time, calls.inside():
            self._loaded_model()

    def reply(self, prompt: Sequence[int], limit: int) -> Generator[int, None, None]:
        """Yield up to `limit` tokens. Closing this stops the model at its next token."""
        results: SimpleQueue[int | BaseException | None] = SimpleQueue()
        closed = threading.Event()
        loop = LoopDetector(prompt)

        def on_step(step: Any) -> bool:
            if step.token_id not in self._end_tokens:
                results.put(step.token_id)
            return closed.is_set() or calls.is_exiting or loop.is_looping_after(step.token_id)

        def work() -> None:
            try:
                with _one_at_a_time, calls.inside():
                    if not closed.is_set():
                        self._decode(prompt, limit, on_step)
                results.put(None)
            except BaseException as error:  # noqa: BLE001 - raised in the reader's thread
                results.put(error)

        try:
            threading.Thread(target=work, name="embedded-model", daemon=True).start()
            while (result := results.get()) is not None:
                if isinstance(result, BaseException):
                    raise result
                yield result
        finally:
            closed.set()

    def _loaded_model(self) -> Any:
        if self._model is None:
            self._model = ctranslate2.Generator(str(self._folder), compute_type="int8")
        return self._model

    def _drop_model(self) -> None:
        """A child lacks the model's threads. Using it would hang, and so would freeing it."""
        never_free(self._model)
        self._model = None

    def _decode(self, prompt: Sequence[int], limit: int, on_step: Callable[[Any], bool]) -> None:
        # CTranslate2's own thread drops the callback some time after the call returns, and takes
        # the GIL to do it. Until then the job is not over, and Python must not shut down.
        callback = partial(on_step)
        dropped: SimpleQueue[object] = SimpleQueue()
        _watch = weakref.ref(callback, dropped.put)
        try:
            self._loaded_model().generate_batch(
                [[str(token) for token in prompt]],
                max_length=limit,
                end_token=self._end_tokens,
                include_prompt_in_result=False,
                callback=callback,
            )
        except (RuntimeError, ValueError, MemoryError) as error:
            raise ModelError(f"The embedded model failed: {describe(error)}") from error
        finally:
            del callback
            dropped.get()


class LoopDetector:
    """Watches a reply for one run of tokens that keeps repeating, and is no quotation."""

    def __init__(self, prompt: Sequence[int]) -> None:
        # One character for each token, since str has the substring search that list lacks.
        self._prompt = "".join(map(chr, prompt))
        self._reply = ""

    def is_looping_after(self, token: int) -> bool:
        """Add the reply's next token, and say whether the reply now ends in a loop."""
        self._reply += chr(token)
        for period in range(1, len(self._reply) // _LOOP_REPEATS + 1):
            tail = self._reply[-max(period * _LOOP_REPEATS, _LOOP_TOKENS) :]
            repeats = len(tail) >= _LOOP_TOKENS and tail[period:] == tail[:-period]
            if repeats and tail not in self._prompt:
                return True
        return False
