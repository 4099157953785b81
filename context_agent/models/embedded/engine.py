"""Run a converted chat model, on a thread of its own: messages in, a stream of text out.

Decoding is greedy. A repetition penalty would also penalise the remembered facts that a reply
should copy from its prompt, so a reply that has fallen into a loop is ended instead.
"""

import threading
import weakref
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import ctranslate2

from context_agent.errors import ModelError, describe
from context_agent.models.embedded.chat_format import ChatFormat
from context_agent.models.embedded.checkpoint import read_llama_config
from context_agent.models.embedded.convert import WEIGHTS_FOLDER
from context_agent.models.embedded.process import calls
from context_agent.runtime.fork import ForkSafeLock

_MOST_REPLY_TOKENS = 512
_LOOP_REPEATS = 3
_LOOP_TOKENS = 48
"""A loop is this long at least, so that a table's rule or a large round number is not one."""

_one_at_a_time = ForkSafeLock()  # a reply fills the cores anyway


class Engine:
    """A loaded model. Any thread may use it; replies are computed one after another."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._format = folder, ChatFormat(folder)
        self.context_size: int = read_llama_config(folder).max_position_embeddings
        self._model = ctranslate2.Generator(str(folder / WEIGHTS_FOLDER), compute_type="int8")

    def generate(self, messages: Sequence[Mapping[str, str]]) -> Generator[str, None, None]:
        """Stream the reply to role/content messages. Closing the stream stops the model."""
        prompt = self._format.encode_chat(messages)
        room = self.context_size - len(prompt)
        if room < 1:
            # llama-server's wording, so that one check recognises an overflow from either.
            raise ModelError(
                f"The prompt of {len(prompt)} tokens, with a reply, exceeds the available context "
                f"size of {self.context_size} tokens."
            )
        with closing(self.reply(prompt, min(room, _MOST_REPLY_TOKENS))) as tokens:
            yield from self._format.decode(tokens)

    def reply(self, prompt: Sequence[int], limit: int) -> Generator[int, None, None]:
        """Yield up to `limit` tokens. Closing this stops the model at its next token."""
        results: SimpleQueue[int | BaseException | None] = SimpleQueue()
        closed = threading.Event()
        loop = LoopDetector(prompt)

        def on_step(step: Any) -> bool:
            if step.token_id not in self._format.end_tokens:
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

    def _decode(self, prompt: Sequence[int], limit: int, on_step: Callable[[Any], bool]) -> None:
        # CTranslate2's own thread drops the callback some time after the call returns, and takes
        # the GIL to do it. Until then the job is not over, and Python must not shut down.
        callback = partial(on_step)
        dropped: SimpleQueue[object] = SimpleQueue()
        _watch = weakref.ref(callback, dropped.put)
        try:
            self._model.generate_batch(
                [[str(token) for token in prompt]],
                max_length=limit,
                end_token=self._format.end_tokens,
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
