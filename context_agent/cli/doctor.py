"""`context-agent doctor`: one line for each finding, and exit status 1 if there is any."""

import argparse

from context_agent.cli.settings import load_settings
from context_agent.cli.streams import say
from context_agent.text.display import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes only `--dir`."""


def run(arguments: argparse.Namespace) -> int:
    from context_agent.doctor import check_store

    findings = check_store(load_settings(arguments).dir)
    for finding in findings:
        say(finding)
    say(f"Found {counted(len(findings), 'problem')}." if findings else "No problems found.")
    return int(bool(findings))
