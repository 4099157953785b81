"""`context-agent config`: show each setting and where it came from, or save one."""

import argparse
from pathlib import Path

from context_agent.cli.config_file import config_path, read_config, write_config
from context_agent.cli.settings import (
    SETTINGS,
    UsageError,
    add_settings,
    anchored,
    as_key,
    checked,
    key_named,
    load_settings,
)
from context_agent.cli.streams import remark, say, without_credentials


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("key", nargs="?", metavar="KEY", help="the setting to show or save")
    parser.add_argument("values", nargs="*", metavar="VALUE", help="what to save in config.toml")
    parser.add_argument("--unset", action="store_true", help="delete KEY from config.toml")
    add_settings(parser, *(key for key in SETTINGS if key != "dir"))


def run(arguments: argparse.Namespace) -> int:
    path, key = config_path(), arguments.key and key_named(arguments.key)
    if arguments.unset and (arguments.values or not key):
        raise UsageError("--unset takes a KEY and no VALUE")
    if arguments.values or arguments.unset:
        _save(path, key, arguments.values)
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


def _save(path: Path, key: str, values: list[str]) -> None:
    value = None
    if values:
        value = anchored(key, checked(key, values if values[1:] else values[0], key), Path.cwd())
    before = read_config(path)
    written = next((name for name in before if as_key(name) == key), key)
    write_config(path, written, value)
    was = f", where it was {_shown(before[written])}" if written in before else ""
    say(f"{key} is now {_shown(value)} in {path}{was}")
    if values and (origin := load_settings().origins[key]) != str(path):
        remark(f"Here, {origin} comes first. `context-agent config` shows what is used.")


def _shown(value: object) -> str:
    items = value if isinstance(value, list | tuple) else [value]
    return ", ".join(without_credentials(str(each)) for each in items if each) or "not set"
