"""The command line's settings. The first wins: an option, the environment, config.toml, a default.

A store holds none, since it may come from someone else's repository. To add a setting, give it a
field in `Settings` and a row in `SETTINGS`. Light to import, for the sake of `--help` and hooks.
"""

import argparse
import os
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from context_agent.cli.config_file import config_path, read_config
from context_agent.cli.nearest import STORE_NAME, nearest_store, new_store
from context_agent.errors import ArgumentError, SetupError

if TYPE_CHECKING:
    from context_agent.config import AgentConfig

DEFAULT, NEAREST = "the default", "the nearest store"
_LOCAL_EXTRA = ("ctranslate2", "huggingface_hub", "safetensors", "tokenizers")


class UsageError(ArgumentError):
    """An option or a variable is wrong, for which the exit status is 2."""


class Settings(NamedTuple):
    origins: Mapping[str, str]
    """For each key: `DEFAULT`, `NEAREST`, its option, its variable or the config file's path."""
    dir: str
    model: str = "local"
    upkeep_model: str | None = None
    max_context_tokens: int | None = None
    embeddings: str | None = None
    source: Sequence[str] = ()
    timezone: str | None = None

    def agent_config(self, **more: Any) -> "AgentConfig":
        """All but the store and the models, which a caller may not need or may open later."""
        from context_agent.config import AgentConfig

        if self.max_context_tokens:
            more = {"max_context_tokens": self.max_context_tokens} | more
        return AgentConfig(
            embeddings=self.embeddings, sources=self.source, timezone=self.timezone, **more
        )


class Setting(NamedTuple):
    metavar: str
    wanted: str
    """What a value must be. It completes the help, and an error."""
    holds: Callable[[str], object]
    purpose: str


def _is_model(name: str) -> bool:
    provider, _, model = name.partition(":")
    return name == "local" or (provider.isidentifier() and bool(model.strip()))


def _is_zone(name: str) -> bool:
    from context_agent.config import zone_named

    try:
        return bool(zone_named(name))
    except ArgumentError:
        return False


_PLACE = "a folder or a postgresql:// URL"
_MODEL = "ollama:NAME, openai:NAME, anthropic:NAME, another PROVIDER:NAME, or local[:REPO]"
SETTINGS = {
    "dir": Setting("DIR", _PLACE, str.strip, f"the store (default: the nearest {STORE_NAME})"),
    "model": Setting("NAME", _MODEL, _is_model, "the model (default: local, a small embedded one)"),
    "upkeep-model": Setting("NAME", _MODEL, _is_model, "another model for notes and summaries"),
    "max-context-tokens": Setting(
        "N",
        "a whole number of at least 1",
        lambda text: text.isdecimal() and len(text) < 10 and int(text),
        "the most tokens in a prompt (default: what suits the model)",
    ),
    "embeddings": Setting(
        "NAME",
        "local, local:multilingual, local:REPO, PROVIDER:MODEL or none",
        lambda name: name == "none" or _is_model(name),
        "recall by meaning too (default: local if that extra is installed)",
    ),
    "source": Setting(
        "DIR", _PLACE, str.strip, "one more place to read and never write, repeatable"
    ),
    "timezone": Setting(
        "ZONE",
        "an IANA name such as Europe/Lisbon",
        _is_zone,
        "your time zone (default: the system's)",
    ),
}
"""By key, which is the option's name, and in capitals the end of the variable's."""


def add_settings(parser: argparse.ArgumentParser, *keys: str) -> None:
    """Give a subcommand the options for these settings. Each has `--dir` already."""
    for key in keys:
        metavar, wanted, _, purpose = SETTINGS[key]
        action = "append" if key == "source" else "store"
        parser.add_argument(
            f"--{key}", action=action, metavar=metavar, help=f"{purpose}; {metavar} is {wanted}"
        )


def load_settings(
    arguments: argparse.Namespace | None = None, folder: Path | None = None
) -> Settings:
    """The settings for work in `folder`, by default the current one. It creates nothing."""
    path = config_path()
    values = _configured(path)
    origins = {key: str(path) if key in values else DEFAULT for key in SETTINGS}
    for key in SETTINGS:
        variable = f"CONTEXT_AGENT_{_field(key).upper()}"
        if (given := getattr(arguments, _field(key), None)) is not None:
            origins[key] = f"--{key}"
        elif given := os.environ.get(variable):
            origins[key] = f"${variable}"
        else:
            continue
        values[key] = checked(key, given, origins[key])
    if origins["dir"] in (DEFAULT, str(path)):
        folder = folder or _current_folder()
        if store := nearest_store(folder):
            values["dir"], origins["dir"] = str(store), NEAREST
        elif "dir" not in values:
            values["dir"] = str(new_store(folder.absolute()))
    if origins["source"] == str(path):
        values["source"] = _outside(values["dir"], values["source"])
    if "embeddings" not in values and all(map(find_spec, _LOCAL_EXTRA)):
        values["embeddings"] = "local"
    elif values.get("embeddings") == "none":
        del values["embeddings"]
    return Settings(origins, **{_field(key): value for key, value in values.items()})


def checked(key: str, value: object, name: str) -> Any:
    """The value as `Settings` holds it. An error calls the setting `name`."""
    items = value if key == "source" and isinstance(value, list) else [value]
    setting = SETTINGS[key]
    for item in items:
        is_text = isinstance(item, str) or (setting.metavar == "N" and isinstance(item, int))
        if not (is_text and setting.holds(str(item))):
            shown = "" if setting.wanted == _PLACE else f", not {item!r:.80}"  # URLs hold passwords
            raise UsageError(f"{name} must be {setting.wanted}{shown}")
    return items if key == "source" else int(str(value)) if setting.metavar == "N" else value


def as_key(name: str) -> str:
    return "source" if name == "sources" else name.replace("_", "-")


def key_named(name: str) -> str:
    if (key := as_key(name)) not in SETTINGS:
        raise UsageError(f"{name!r:.80} is no setting. The keys are {', '.join(SETTINGS)}")
    return key


def anchored(key: str, value: Any, base: Path) -> Any:
    """A setting whose relative folders are taken to lie in `base`."""
    if isinstance(value, list):
        return [anchored(key, each, base) for each in value]
    if SETTINGS[key].wanted != _PLACE:
        return value
    from context_agent.store.backends.location import names_folder

    if any(character < " " for character in value):  # such as the \n of "C:\notes"
        raise UsageError(f"{key} holds a control character. Put a Windows path in 'single quotes'")
    if not names_folder(value):
        return value
    if (value := os.path.expandvars(value)).startswith("$"):
        raise UsageError(f"{key} starts with a variable that is not set")
    return value if value.startswith("~") else str(base / value)


def _configured(path: Path) -> dict[str, Any]:
    values = {}
    try:
        for name, value in read_config(path).items():
            if (key := key_named(name)) in values:
                raise UsageError(f"{key} is set twice")
            values[key] = anchored(key, checked(key, value, name), path.parent)
    except UsageError as error:
        raise SetupError(f"{path}: {error}") from error
    return values


def _outside(store: str, sources: Sequence[str]) -> list[str]:
    """A source for every run may be this run's store, which would be refused as a source."""
    own, *places = (
        Path(os.path.realpath(os.path.expanduser(each)))  # noqa: PTH111 (pathlib's may raise)
        for each in (store, *sources)
    )
    return [each for each, at in zip(sources, places, strict=True) if not at.is_relative_to(own)]


def _current_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError as error:
        raise SetupError("The current folder has been deleted. Change to another.") from error


def _field(key: str) -> str:
    return key.replace("-", "_")
