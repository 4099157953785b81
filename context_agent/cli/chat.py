"""`chat`, in a terminal or line by line, and `ask`, which is one turn for a script."""

import os
import sys

from context_agent.agent.commands.parser import parse
from context_agent.cli.parser import Parser
from context_agent.cli.settings import SETTINGS, load_settings
from context_agent.cli.streams import input_lines, input_text, joined, remark, report
from context_agent.errors import ArgumentError, ContextAgentError


def chat(parser: Parser) -> int:
    parser.add_session()
    settings = load_settings(arguments := parser.read(*SETTINGS))
    if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty() and os.getenv("TERM") != "dumb":
        from context_agent.cli.interactive import chat_in_terminal

        return chat_in_terminal(settings, arguments.session)
    from context_agent.cli.turns import PlainOutput, open_agent

    output, status = PlainOutput(), 0
    with open_agent(settings, arguments.session, output.step) as agent:
        for line in filter(str.strip, input_lines()):
            try:
                output.reply(agent, line.rstrip("\r\n"))
            except ContextAgentError as error:
                report("error", error)
                status = 1
    output.flush()
    return status


def ask(parser: Parser) -> int:
    parser.add_argument(
        "text", nargs="*", metavar="TEXT", help="a message or a !command; - or none reads stdin"
    )
    parser.add_session()
    parser.add_argument(
        "--attach", action="append", default=[], metavar="IMAGE", help="an image; may be repeated"
    )
    parser.add_argument("--why", action="store_true", help="show what the prompt held, on stderr")
    settings = load_settings(arguments := parser.read(*SETTINGS))
    from context_agent.cli.turns import PlainOutput, open_agent

    text = input_text() if arguments.text in ([], ["-"]) else joined(arguments.text)
    if not text.strip() and not arguments.attach:
        raise ArgumentError("The message is empty. Give it as TEXT, or on stdin.")
    command, output = parse(text), PlainOutput()
    with open_agent(settings, arguments.session, output.step, needs_model=not command) as agent:
        try:
            output.reply(agent, text, arguments.attach)
        finally:
            if arguments.why:
                remark(agent.memory.why() or "No prompt was sent.")
    output.flush()
    if command and command.name in ("forget", "tidy"):
        remark(f"!confirm works only within a chat. From here, use: context-agent {command.name}")
    return 0
