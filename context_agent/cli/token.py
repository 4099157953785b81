"""`context-agent token`: add, list and remove the tokens of the server's users."""

import argparse
from contextlib import closing

from context_agent.cli.settings import Settings, UsageError, load_settings
from context_agent.cli.streams import remark, say

USERS_FOLDER = ".context_agent_users"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["add", "list", "remove"])
    parser.add_argument(
        "user", nargs="?", metavar="USER", help="a user's name or, to remove one token, its id"
    )
    add_users_directory_option(parser)


def add_users_directory_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dir",
        help=f"a folder or a postgresql:// URL, for every user's store (default: {USERS_FOLDER})",
    )


def users_directory(settings: Settings) -> str:
    """The nearest store and the configured one are one person's, so neither is chosen."""
    is_named = settings.origins["dir"] in ("--dir", "$CONTEXT_AGENT_DIR")
    return settings.dir if is_named else USERS_FOLDER


def run(arguments: argparse.Namespace) -> int:
    from context_agent.server.tokens import Tokens
    from context_agent.text.display import counted

    action, user = arguments.action, arguments.user
    if user is None and action != "list":
        raise UsageError(f"Name the user: context-agent token {action} USER")
    with closing(Tokens(users_directory(load_settings(arguments)))) as tokens:
        if action == "add":
            say(tokens.add(user))
            remark(f"This is {user}'s token. It is not stored, and will not be shown again.")
        elif action == "remove":
            say(f"Removed {counted(len(tokens.remove(user)), 'token')}. The user's store stays.")
        elif listed := [each for each in tokens.all() if user in (None, each.user)]:
            say("\n".join(f"{each.id}  {each.created}  {each.user}" for each in listed))
        else:
            remark("There are no tokens. Add one with: context-agent token add USER")
    return 0
