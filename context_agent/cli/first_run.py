"""A terminal chat for which no model was named: offering the better ones that are at hand.

Nothing is sent to find them, and none is used unless the user types its number.
"""

import json
import os
from http.client import HTTPException
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

from context_agent.cli.config import save_setting
from context_agent.cli.screen import Screen
from context_agent.cli.settings import config_path
from context_agent.cli.streams import without_credentials
from context_agent.errors import SetupError
from context_agent.models.resolve import resolve_model

_SMALL = (
    "The embedded model is small: it reads facts back, but notes only what you ask it to, "
    "reasons poorly and makes things up."
)
_CHANGE = "context-agent config model PROVIDER:NAME"
_HOSTED = {"OpenAI": "openai:gpt-5.4-mini", "Anthropic": "anthropic:claude-sonnet-5-6"}
_MOST_OF_OLLAMA = 7


class Offer(NamedTuple):
    model: str
    where: str
    """Where the user's messages and memory would go."""


def choose_model(screen: Screen) -> str:
    screen.show(_SMALL)
    if not (offers := [*_of_ollama(), *_hosted()]):
        screen.show("For a better one, start Ollama or set OPENAI_API_KEY or ANTHROPIC_API_KEY.\n")
        return "local"
    screen.show("Better ones are at hand:\n")
    for number, offer in enumerate(offers, 1):
        screen.show(f"  {number}  {offer.model}, {offer.where}")
    models = {"": "local"} | {str(number): each.model for number, each in enumerate(offers, 1)}
    question = "\nType a number, or just Enter for the embedded one: "
    while not (model := models.get(input(question).strip())):
        screen.show("That is none of the numbers above.", "yellow")
    with screen.busy("Setting it up"):
        resolve_model(model)  # one whose package is missing is not saved
    try:
        save_setting("model", model)
        screen.show(f"Saved in {config_path()}. To change it: {_CHANGE}\n", "dim")
    except SetupError as error:
        screen.show(f"Warning: the choice was not saved: {error}\n", "yellow")
    return model


def _of_ollama() -> list[Offer]:
    """The chat models that it runs itself. Those with a `remote_host` run in its maker's cloud."""
    host = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/") or "127.0.0.1"
    try:
        if "://" not in host:
            host = f"http://{host}" + ("" if urlsplit(f"//{host}").port else ":11434")
        with build_opener(ProxyHandler({})).open(f"{host}/api/tags", timeout=1) as answer:
            models = json.load(answer)["models"]
        names = [
            each["name"]
            for each in models
            if not each.get("remote_host") and not _only_embeds(each["name"], each.get("details"))
        ]
    except (OSError, HTTPException, ValueError, LookupError, TypeError, AttributeError):
        return []  # nothing listens there, or something else does
    where = f"in the Ollama at {without_credentials(host)}"
    return [Offer(f"ollama:{name}", where) for name in names[:_MOST_OF_OLLAMA]]


def _only_embeds(name: str, details: dict[str, str] | None) -> bool:
    return "embed" in name or "bert" in (details or {}).get("family", "")


def _hosted() -> list[Offer]:
    offers = []
    for provider, model in _HOSTED.items():
        if os.environ.get(f"{provider.upper()}_API_KEY"):
            server = without_credentials(os.environ.get(f"{provider.upper()}_BASE_URL") or provider)
            offers.append(Offer(model, f"which sends your messages and memory to {server}"))
    return offers
