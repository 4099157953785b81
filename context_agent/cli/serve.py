"""`context-agent serve`: memory over HTTP, for any language and any chat app."""

import argparse
import os
import signal
import socket
import sys
from urllib.parse import urlsplit

from context_agent.cli.settings import add_settings, load_settings
from context_agent.cli.streams import remark
from context_agent.cli.token import add_users_directory_option, users_directory
from context_agent.errors import SetupError, needs_extra

_KEY = "CONTEXT_AGENT_UPSTREAM_KEY"
_SECONDS_TO_FINISH = 600


def add_arguments(parser: argparse.ArgumentParser) -> None:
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
    add_settings(parser, "upkeep-model", "max-context-tokens", "embeddings", "source", "timezone")
    add_users_directory_option(parser)


def run(arguments: argparse.Namespace) -> int:
    with needs_extra("server", "The server"):
        import uvicorn

        from context_agent.server.app import create_app
    from context_agent.server.logs import log, start_logging
    from context_agent.server.tokens import Tokens
    from context_agent.server.upstream import Upstream
    from context_agent.server.users import Users

    settings = load_settings(arguments)
    if settings.origins["source"] != "--source":  # the owner's own are not for every user
        settings = settings._replace(source=())
    directory, url = users_directory(settings), arguments.upstream
    users = Users(directory, settings.agent_config(upkeep_llm=settings.upkeep_model))
    tokens, upstream = Tokens(directory), Upstream(url, _key_for(url)) if url else None
    if not tokens.all():
        remark("No one can use the server yet. Add a user with: context-agent token add USER")
    origins = [origin.rstrip("/") for origin in arguments.allow_origin]
    app = create_app(tokens, users, upstream, origins)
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
        raise argparse.ArgumentTypeError("must be a URL such as http://localhost:11434/v1")
    return text
