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

from context_agent.cli.nearest import STORE_NAME, nearest_store, new_store
from context_agent.cli.streams import remark
from context_agent.errors import ArgumentError, SetupError

if TYPE_CHECKING:
    from context_agent.config import AgentConfig
    from context_agent.context.shared_memory import SharedMemory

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

    def open_memory(
        self, *, create: bool = False, progress: Callable[[str], None] | None = None
    ) -> "SharedMemory":
        from context_agent.context.shared_memory import SharedMemory

        location = self.announced_store() if create else self.existing_store()
        return SharedMemory.configured(location, self.agent_config(), progress)

    def existing_store(self) -> str:
        """`dir`, unless opening it as a store would create one."""
        from context_agent.store.backends.location import require_store

        require_store(self.dir, laid_out=True)
        return self.dir

    def announced_store(self) -> str:
        """`dir`, having said where a store is about to be created, if one is."""
        from context_agent.memory.plain_folder import is_plain_folder
        from context_agent.store.backends.location import names_folder

        folder = os.path.abspath(os.path.expanduser(self.dir))  # noqa: PTH100, PTH111
        if is_plain_folder(self.dir) or (names_folder(self.dir) and not os.path.lexists(folder)):
            remark(f"Creating a new store in {folder}")
        return self.dir


class Setting(NamedTuple):
    metavar: str
    wanted: str
    """What a value must be. It completes the help, and an error."""
    holds: Callable[[str], object]
    purpose: str


def _is_model(name: str) -> bool:
    provider, _, model = name.partition(":")
    return name == "local" or (provider.isidentifier() and bool(model.strip()))


def _is_place(name: str) -> bool:
    return bool(name.strip()) and min(name) >= " "  # TOML makes a line break of "C:\notes"


def _is_zone(name: str) -> bool:
    from context_agent.config import zone_named

    try:
        return bool(zone_named(name))
    except ArgumentError:
        return False


_PLACE = "a folder or a postgresql:// URL"
_MODEL = "ollama:NAME, openai:NAME, anthropic:NAME, another PROVIDER:NAME, or local[:REPO]"
SETTINGS = {
    "dir": Setting("DIR", _PLACE, _is_place, f"the store (default: the nearest {STORE_NAME})"),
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
        "DIR", _PLACE, _is_place, "one more place to read and never write, repeatable"
    ),
    "timezone": Setting(
        "ZONE",
        "an IANA name such as Europe/Lisbon",
        _is_zone,
        "your time zone (default: the system's)",
    ),
}
"""By key, which is the option's name, and in capitals the end of the variable's."""


def config_path() -> Path:
    from platformdirs import user_config_path

    return user_config_path("context-agent", appauthor=False) / "config.toml"


def config_text(path: Path) -> str:
    from context_agent.store.formats.encodings import encoding_of

    raw = path.read_bytes() if path.exists() else b""
    return encoding_of(raw).text_of(raw)


def load_settings(
    arguments: argparse.Namespace | None = None, folder: Path | None = None
) -> Settings:
    """The settings for work in `folder`, by default the current one. It creates nothing."""
    path = config_path()
    values = _configured(path) if os.path.exists(path) else {}  # noqa: PTH110 (which may raise)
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


def anchored(key: str, value: Any, base: Path) -> Any:
    """A setting whose relative folders are taken to lie in `base`."""
    if isinstance(value, list):
        return [anchored(key, each, base) for each in value]
    if SETTINGS[key].wanted != _PLACE:
        return value
    from context_agent.store.backends.location import names_folder

    if not names_folder(value):
        return value
    if (value := os.path.expandvars(value)).startswith("$"):
        raise UsageError(f"{key} starts with a variable that is not set")
    return value if value.startswith("~") else str(base / value)


def _configured(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        given = tomllib.loads(config_text(path))
        if unknown := given.keys() - SETTINGS.keys():
            raise UsageError(
                f"{min(unknown)!r:.80} is no setting. The keys are {', '.join(SETTINGS)}"
            )
        return {key: anchored(key, checked(key, given[key], key), path.parent) for key in given}
    except (OSError, ValueError) as error:
        raise SetupError(
            f'{path}: {error}. Write each setting once, as key = "value" with straight quotes '
            "and plain spaces, and a Windows path in 'single quotes'."
        ) from error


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
