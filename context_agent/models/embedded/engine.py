"""The embedded model's engine: load a model once, then stream its replies.

This module imports without the `local` extra; its siblings, which need it, are imported on the
first load. Nothing here writes to stdout, and a model that is converted loads with no network.
"""

from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from context_agent.errors import ModelError, needs_extra
from context_agent.runtime.fork import ForkSafeLock

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
MAX_REPLY_TOKENS = 512


class Engine:
    """A loaded model. Any thread may use it; replies are computed one after another."""

    def __init__(self, folder: Path) -> None:
        from context_agent.models.embedded.chat_format import ChatFormat
        from context_agent.models.embedded.checkpoint import read_config
        from context_agent.models.embedded.convert import WEIGHTS_FOLDER
        from context_agent.models.embedded.decoder import Decoder

        self.folder = folder
        self.context_size = read_config(folder).max_position_embeddings
        self._format = ChatFormat(folder)
        self._decoder = Decoder(folder / WEIGHTS_FOLDER, self._format.end_tokens)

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
        with closing(self._decoder.reply(prompt, min(room, MAX_REPLY_TOKENS))) as tokens:
            yield from self._format.decode(tokens)


_loading = ForkSafeLock()
_engines: dict[Path, Engine] = {}


def load_engine(source: str = DEFAULT_MODEL) -> Engine:
    """Load a Llama-architecture model from a Hugging Face repository or a local folder.

    The first use downloads and converts it. Later calls in this process return the same engine,
    unless the folder has changed.
    """
    with needs_extra("local", "The embedded model"):
        from context_agent.models.embedded.cache import converted, loaded
        from context_agent.models.embedded.convert import FORMAT, convert

        folder = converted(source, FORMAT, convert)
    with _loading:
        # Versions of one model share a parent, so a new one frees the memory of the last.
        engine = _engines.get(folder.parent)
        if engine is None or engine.folder != folder:
            engine = _engines[folder.parent] = loaded(Engine, folder)
        return engine
