"""Moving memory in and out: `copy`, `import` and `export`."""

import os
import sys
from pathlib import Path

from context_agent.cli.parser import Parser
from context_agent.cli.settings import load_settings
from context_agent.cli.streams import report, say, show_progress
from context_agent.errors import ArgumentError
from context_agent.text.display import counted, printable_json


def copy(parser: Parser) -> int:
    parser.add_argument(
        "original", metavar="FROM", nargs="?", help="a folder or a postgresql:// URL (--dir)"
    )
    parser.add_argument("target", metavar="TO", help="the same, holding nothing yet")
    arguments = parser.read()
    from context_agent.store.copying import copy_store

    source = load_settings(arguments).dir if arguments.original is None else arguments.original
    say(f"Copied {counted(copy_store(source, arguments.target), 'file')}.")
    return 0


def import_(parser: Parser) -> int:
    parser.add_argument(
        "path", metavar="PATH", help="an export or Markdown: a file, a folder or a .zip"
    )
    parser.epilog = (
        "Reads ChatGPT and Claude exports; sessions of Claude Code, Codex, Gemini CLI, OpenCode, "
        "kader and tunacode; OpenAI-style messages, Markdown files and hana-ai's skills.md. A "
        "second run adds only what is new. The exit status is 1 if a record could not be read."
    )
    settings = load_settings(arguments := parser.read())
    from context_agent.importers import import_path

    if os.path.exists(os.path.expanduser(arguments.path)):  # noqa: PTH110, PTH111 (those may raise)
        settings.announced_store()
    outcome = import_path(arguments.path, settings.dir, progress_callback=show_progress)
    for kind, lines in (("passed over", outcome.passed_over), ("problem", outcome.problems)):
        for line in lines:
            report(kind, line)
    say(outcome)
    return 1 if outcome.problems else 0


def export(parser: Parser) -> int:
    """It writes UTF-8, whatever the terminal's encoding."""
    parser.add_session()
    parser.add_argument(
        "-o", "--output", metavar="FILE", type=Path, help="a new file to write (default: stdout)"
    )
    settings = load_settings(arguments := parser.read())
    from context_agent.importers import export_session

    data = printable_json(export_session(arguments.session, settings.existing_store())).encode()
    if not arguments.output:
        sys.stdout.buffer.write(data)
        return 0
    try:
        with arguments.output.open("xb") as file:
            file.write(data)
    except OSError as error:
        raise ArgumentError(f"cannot write {arguments.output}: {error.strerror}") from error
    return 0
