"""The arguments that several subcommands share. Light to import, for the sake of `--help`."""

import argparse
import os

from context_agent.cli.settings import SETTINGS, add_settings
from context_agent.cli.streams import decoded, remark


def add_session_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--session", default="global_session", metavar="ID", help="the session (%(default)s)"
    )


def add_agent_options(parser: argparse.ArgumentParser) -> None:
    add_session_option(parser)
    add_settings(parser, *(key for key in SETTINGS if key != "dir"))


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


def announced(location: str) -> str:
    """`location`, having said where a store is about to be created, if one is."""
    from context_agent.memory.plain_folder import is_plain_folder
    from context_agent.store.backends.location import names_folder

    folder = os.path.abspath(os.path.expanduser(location))  # noqa: PTH100, PTH111
    if is_plain_folder(location) or (names_folder(location) and not os.path.lexists(folder)):
        remark(f"Creating a new store in {folder}")
    return location
