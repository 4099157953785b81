"""`mcp`, on stdio; `serve`, over HTTP; and `token`, for the server's users."""

import os
import signal
import socket
import sys
from argparse import ArgumentTypeError
from contextlib import closing
from urllib.parse import urlsplit

from context_agent.cli.parser import Parser
from context_agent.cli.settings import DEFAULT, SETTINGS, Settings, load_settings
from context_agent.cli.streams import remark, say
from context_agent.errors import ArgumentError, SetupError, needs_extra
from context_agent.text.display import counted

_USERS_FOLDER = ".context_agent_users"
_USERS_HELP = f"a folder or a postgresql:// URL, for every user's store (default: {_USERS_FOLDER})"
_NO_TOKENS = "There are no tokens. Add a user with: context-agent token add USER"
_KEY = "CONTEXT_AGENT_UPSTREAM_KEY"
_SECONDS_TO_FINISH = 600


def mcp(parser: Parser) -> int:
    """Nothing but the protocol may reach stdout."""
    parser.add_argument(
        "--beside-hooks",
        action="store_true",
        help="leave CONTEXT.md and the profile to a coding agent's hooks, as `setup` does",
    )
    parser.epilog = "An MCP client starts this itself, so give it absolute paths."
    arguments = parser.read("embeddings", "source", "timezone")
    from context_agent.integrations.mcp import memory_server

    if arguments.beside_hooks:  # which ignore it, and the two must use one store
        os.environ.pop("CONTEXT_AGENT_DIR", None)
    settings = load_settings(arguments)
    if settings.origins["dir"] == DEFAULT:  # the client chose this folder, and the user did not
        raise ArgumentError(
            f"There is no store at {settings.dir} or above it. Name one with --dir, "
            "or for every run with: context-agent config dir FOLDER"
        )
    with settings.open_memory(create=True) as memory:
        memory_server(memory, has_hooks=arguments.beside_hooks).run()
    return 0


def serve(parser: Parser) -> int:
    parser.add_argument("--dir", help=_USERS_HELP)
    parser.add_argument(
        "--upstream",
        type=_url,
        metavar="URL",
        help=f"an OpenAI-compatible API, such as http://localhost:11434/v1; its key is ${_KEY}",
    )
    parser.add_argument("--host", default="127.0.0.1", help="listen here (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8420, help="(default: %(default)s)")
    parser.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        metavar="ORIGIN",
        help="let this web page call the server (CORS); may be repeated",
    )
    arguments = parser.read(*(key for key in SETTINGS if key not in ("dir", "model")))
    with needs_extra("server", "The server"):
        import uvicorn

        from context_agent.server.app import create_app
    from context_agent.server.logs import log, start_logging
    from context_agent.server.tokens import Tokens
    from context_agent.server.upstream import Upstream
    from context_agent.server.users import Users

    # The owner's own sources are not for every user.
    settings = load_settings(arguments)._replace(source=arguments.source or ())
    directory, url = _users_directory(settings), arguments.upstream
    users = Users(directory, settings.agent_config(upkeep_llm=settings.upkeep_model))
    tokens, upstream = Tokens(directory), Upstream(url, _key_for(url)) if url else None
    if not tokens.all():
        remark(_NO_TOKENS)
    app = create_app(tokens, users, upstream, [each.rstrip("/") for each in arguments.allow_origin])
    with _listen(arguments.host, arguments.port) as listener:
        start_logging()
        host = f"[{arguments.host}]" if ":" in arguments.host else arguments.host
        log.info("Listening on http://%s:%d", host, listener.getsockname()[1])
        # uvicorn raises the signal again once it has finished, and that is no failure.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        config = uvicorn.Config(
            app, log_config=None, ws="none", timeout_graceful_shutdown=_SECONDS_TO_FINISH
        )
        uvicorn.Server(config).run([listener])
    return 0


def token(parser: Parser) -> int:
    parser.add_argument("--dir", help=_USERS_HELP)
    parser.add_argument("action", choices=["add", "list", "remove"])
    parser.add_argument(
        "user", nargs="?", metavar="USER", help="a user's name or, to remove one token, its id"
    )
    arguments = parser.read()
    from context_agent.server.tokens import Tokens

    action, user = arguments.action, arguments.user
    if user is None and action != "list":
        parser.error(f"name the user to {action}")
    with closing(Tokens(_users_directory(load_settings(arguments)))) as tokens:
        if action == "add":
            say(tokens.add(user))
            remark(f"This is {user}'s token. It is not stored, and will not be shown again.")
        elif action == "remove":
            say(f"Removed {counted(tokens.remove(user), 'token')}. The user's store stays.")
        elif listed := [each for each in tokens.all() if user in (None, each.user)]:
            say("\n".join(f"{each.id}  {each.created}  {each.user}" for each in listed))
        else:
            remark(_NO_TOKENS)
    return 0


def _users_directory(settings: Settings) -> str:
    """The nearest store and the configured one are one person's, so neither is chosen."""
    is_named = settings.origins["dir"] in ("--dir", "$CONTEXT_AGENT_DIR")
    return settings.dir if is_named else _USERS_FOLDER


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise SetupError(f"Cannot listen on --host {host} --port {port}: {error}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a token waits for the next
    return listener


def _key_for(url: str) -> str | None:
    """OpenAI's key goes to OpenAI alone."""
    is_openai = urlsplit(url)[:2] == ("https", "api.openai.com")
    key = os.environ.get(_KEY) or (os.environ.get("OPENAI_API_KEY") if is_openai else None)
    return key and key.strip()


def _url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ArgumentTypeError("must be a URL such as http://localhost:11434/v1")
    return text
