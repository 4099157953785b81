"""`context-agent import`: progress and problems go to stderr, and the outcome to stdout."""

import argparse
import os

from context_agent.cli.options import announced
from context_agent.cli.settings import load_settings
from context_agent.cli.streams import report, say, show_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", metavar="PATH", help="an export or Markdown: a file, a folder or a .zip"
    )
    parser.epilog = (
        "Reads ChatGPT and Claude exports; sessions of Claude Code, Codex, Gemini CLI, OpenCode, "
        "kader and tunacode; OpenAI-style messages, Markdown files and hana-ai's skills.md. A "
        "second run adds only what is new. The exit status is 1 if a record could not be read."
    )


def run(arguments: argparse.Namespace) -> int:
    from context_agent.importers import import_path

    location = load_settings(arguments).dir
    if os.path.exists(os.path.expanduser(arguments.path)):  # noqa: PTH110, PTH111 (those may raise)
        announced(location)
    outcome = import_path(arguments.path, location, progress_callback=show_progress)
    for kind, lines in (("passed over", outcome.passed_over), ("problem", outcome.problems)):
        for line in lines:
            report(kind, line)
    say(outcome)
    return 1 if outcome.problems else 0
