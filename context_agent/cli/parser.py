"""One subcommand's arguments, and how wrong ones are refused."""

import argparse
import re
from collections.abc import Sequence
from typing import NoReturn

from context_agent.cli.settings import SETTINGS
from context_agent.cli.streams import without_credentials
from context_agent.text.display import printable

_STORE_ARGUMENTS = "dir", "source", "original", "target"


class Parser(argparse.ArgumentParser):
    """The subcommand `name` adds its arguments, and then reads what was `given`."""

    def __init__(self, name: str, description: str, given: Sequence[str]) -> None:
        # "resolve" lets a subcommand for which --dir means something else declare its own.
        prog = f"context-agent {name}".strip()
        super().__init__(prog, description=description, conflict_handler="resolve")
        self.name, self._given = name, given
        if name:
            self._add_setting("dir")

    def add_session(self) -> None:
        self.add_argument(
            "--session", default="global_session", metavar="ID", help="the session (%(default)s)"
        )

    def read(self, *settings: str) -> argparse.Namespace:
        """The arguments, among which may be the options of these settings."""
        for key in settings:
            self._add_setting(key)
        arguments, left_over = self.parse_known_args(self._given)
        if left_over:  # options may stand amid a text
            arguments = self.parse_intermixed_args(self._given)
        # As a file's or a session's name, a URL would be quoted in an error. Free text is a list.
        for key, value in vars(arguments).items():
            if key not in _STORE_ARGUMENTS and re.match(r"\s*postgres\S*?:/", str(value)):
                self.error(f"the {key} cannot be a database's URL, which goes after --dir")
        return arguments

    def error(self, message: str) -> NoReturn:
        """argparse quotes what it refuses, which may be a database's URL."""
        message = printable(without_credentials(message))
        if self.name == "hook":  # a client would take status 2 for a veto of the prompt
            self.exit(0, f"{self.prog}: error: {message}\n")
        super().error(message)

    def _add_setting(self, key: str) -> None:
        metavar, wanted, _, purpose = SETTINGS[key]
        action = "append" if key == "source" else "store"
        self.add_argument(
            f"--{key}", action=action, metavar=metavar, help=f"{purpose}; {metavar} is {wanted}"
        )
