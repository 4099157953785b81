"""`context-agent config`: show each setting and where it came from, or save one."""

from pathlib import Path

from context_agent.cli.parser import Parser
from context_agent.cli.settings import (
    SETTINGS,
    anchored,
    checked,
    config_path,
    config_text,
    load_settings,
)
from context_agent.cli.streams import remark, say, without_credentials
from context_agent.errors import SetupError


def config(parser: Parser) -> int:
    parser.add_argument("key", nargs="?", choices=SETTINGS, metavar="KEY", help="a setting")
    parser.add_argument("values", nargs="*", metavar="VALUE", help="what to save in config.toml")
    parser.add_argument("--unset", action="store_true", help="delete KEY from config.toml")
    arguments = parser.read()
    path, key, values = config_path(), arguments.key, arguments.values
    if arguments.unset and (values or not key):
        parser.error("--unset takes a KEY and no VALUE")
    if values or arguments.unset:
        _change(path, key, values)
        return 0
    settings = load_settings(arguments)
    shown = {each: _shown(getattr(settings, each.replace("-", "_"))) for each in SETTINGS}
    if key:
        say(shown[key])
        return 0
    say(f"The config file is {path}{'' if path.exists() else ', which does not exist yet'}.\n")
    for each, text in shown.items():
        say(f"{each:<19} {text}  ({settings.origins[each]})")
    return 0


def save_setting(key: str, value: object) -> object:
    """Set one key, or with None delete it, and keep all other lines. Returns its old value."""
    import tomlkit

    from context_agent.store.backends.folder import files

    path = config_path().resolve()  # it may be a link into the user's dotfiles
    try:
        raw = path.read_bytes() if path.exists() else None
        document = tomlkit.parse(config_text(path))
        before = document.get(key)
        if value is None:
            document.pop(key, None)
        else:
            document[key] = value
        files.make_folder(path.parent)
        if not files.replace(path, document.as_string().encode(), raw):
            raise OSError("it was changed just now")
    except (OSError, ValueError) as error:
        raise SetupError(f"{path} cannot be changed: {error}") from error
    return before


def _change(path: Path, key: str, values: list[str]) -> None:
    value = None
    if values:
        value = anchored(key, checked(key, values if values[1:] else values[0], key), Path.cwd())
    was = f", where it was {_shown(before)}" if (before := save_setting(key, value)) else ""
    say(f"{key} is now {_shown(value)} in {path}{was}")
    if values and (origin := load_settings().origins[key]) != str(path):
        remark(f"Here, {origin} comes first. `context-agent config` shows what is used.")


def _shown(value: object) -> str:
    items = value if isinstance(value, list | tuple) else [value]
    return ", ".join(without_credentials(str(each)) for each in items if each) or "not set"
