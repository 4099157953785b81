"""The user's `config.toml`: where it is, reading it, and changing one key of it."""

from pathlib import Path
from typing import Any

from context_agent import limits
from context_agent.errors import SetupError

_MOST_BYTES = 1_000_000


def config_path() -> Path:
    from platformdirs import user_config_path

    return user_config_path("context-agent", appauthor=False) / "config.toml"


def read_config(path: Path) -> dict[str, Any]:
    if not (raw := _content(path)):
        return {}
    import tomllib

    from context_agent.store.formats.encodings import encoding_of

    try:
        return tomllib.loads(encoding_of(raw).text_of(raw))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SetupError(
            f'{path} is not valid TOML: {error}. Write each setting once, as key = "value" with '
            "straight quotes and plain spaces, and a Windows path in 'single quotes'."
        ) from error


def write_config(path: Path, key: str, value: object) -> None:
    """Set one key, or with None delete it, and keep the others, the comments and the encoding."""
    import tomlkit

    from context_agent.store.backends.folder import files
    from context_agent.store.formats.encodings import encoding_of

    target, raw = path.resolve(), _content(path)  # it may be a link into the user's dotfiles
    encoding = encoding_of(raw or b"")
    document = tomlkit.parse(encoding.text_of(raw or b""))
    if value is None:
        document.pop(key, None)
    else:
        document[key] = value
    try:
        files.make_folder(target.parent)
        if not files.replace(
            target, encoding.bom + document.as_string().encode(encoding.name), raw
        ):
            raise SetupError(f"{path} was changed just now. Try again.")
    except (OSError, UnicodeError) as error:
        raise SetupError(f"{path} cannot be written: {error}") from error


def _content(path: Path) -> bytes | None:
    try:
        limits.check(str(path), path.stat().st_size, _MOST_BYTES, "bytes")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}") from error
