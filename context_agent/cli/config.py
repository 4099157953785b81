"""`context-agent config`: show each setting and where it came from, or save one."""

import argparse
from pathlib import Path

from context_agent.cli.config_file import config_path, write_config
from context_agent.cli.settings import (
    SETTINGS,
    add_settings,
    anchored,
    checked,
    key_named,
    load_settings,
)
from context_agent.cli.streams import say, without_credentials


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("key", nargs="?", metavar="KEY", help="the setting to show or save")
    parser.add_argument("values", nargs="*", metavar="VALUE", help="what to save in config.toml")
    add_settings(parser, *(key for key in SETTINGS if key != "dir"))


def run(arguments: argparse.Namespace) -> int:
    path, key = config_path(), arguments.key and key_named(arguments.key)
    if values := arguments.values:
        value = checked(key, values if values[1:] else values[0], key)
        write_config(path, key, anchored(key, value, Path.cwd()))
        say(f"Saved {key} in {path}")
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


def _shown(value: object) -> str:
    items = value if isinstance(value, list | tuple) else [value]
    return ", ".join(without_credentials(str(each)) for each in items if each) or "none"
