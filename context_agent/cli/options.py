"""The arguments that several subcommands share. Light to import, for the sake of `--help`."""

import argparse
import os
from importlib.util import find_spec

from context_agent.cli.streams import decoded

_LOCAL_EXTRA = ("ctranslate2", "huggingface_hub", "safetensors", "tokenizers")


class _Inherited(str):
    """Marks a value as the environment's, so that an error can name where it is from."""


def add_agent_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--session",
        default="global_session",
        metavar="ID",
        help="the session to start or resume (default: %(default)s)",
    )
    parser.add_argument(
        "--model",
        default=os.environ.get("CONTEXT_AGENT_MODEL") or "local",
        help="ollama:NAME, openai:NAME, anthropic:NAME, or local[:REPO] for a small embedded one "
        "(default: $CONTEXT_AGENT_MODEL, or local)",
    )
    parser.add_argument(
        "--max-context-tokens",
        type=count,
        metavar="N",
        help="the most tokens in a prompt (default: what suits the model)",
    )
    add_embeddings_option(parser)
    add_source_option(parser)


def add_source_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--source",
        action="append",
        default=[],
        dest="sources",
        metavar="DIR",
        help="a further folder or store, which is read and never written; may be repeated",
    )


def add_embeddings_option(parser: argparse.ArgumentParser) -> None:
    def checked(name: str) -> str:
        """argparse passes the default through this too, unless the flag is given."""
        from context_agent.config import require_embeddings
        from context_agent.errors import ArgumentError

        try:
            require_embeddings(None if name == "none" else name)
        except ArgumentError:
            source = "$CONTEXT_AGENT_EMBEDDINGS" if isinstance(name, _Inherited) else "--embeddings"
            parser.error(
                f"{source} must be local, local:multilingual, local:REPO, PROVIDER:MODEL or none, "
                f"not {name!r}"
            )
        return str(name)

    parser.add_argument(
        "--embeddings",
        type=checked,
        default=_Inherited(os.environ.get("CONTEXT_AGENT_EMBEDDINGS", "")) or None,
        metavar="NAME",
        help="recall by meaning too: local, local:multilingual, local:REPO, PROVIDER:MODEL, or "
        "none (default: $CONTEXT_AGENT_EMBEDDINGS, or local if that extra is installed)",
    )


def embeddings_of(arguments: argparse.Namespace) -> str | None:
    if arguments.embeddings is None:
        return "local" if all(map(find_spec, _LOCAL_EXTRA)) else None
    return None if arguments.embeddings == "none" else str(arguments.embeddings)


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1, not {text!r}")
    return int(text)


def joined(words: list[str]) -> str:
    """A text that was given with or without quotes."""
    return decoded(" ".join(words))


def existing_store(location: str) -> str:
    """`location`, unless opening it as a store would create one."""
    from context_agent.store.backends.location import require_store

    require_store(location, laid_out=True)
    return location
