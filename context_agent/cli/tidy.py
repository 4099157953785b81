"""`context-agent tidy`: show what could be filed, merged and archived, ask, and do it."""

import argparse
import sys

from context_agent.cli.options import existing_store
from context_agent.cli.settings import add_settings, load_settings
from context_agent.cli.streams import agrees, remark, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-y", "--yes", action="store_true", help="tidy without asking")
    add_settings(parser, "model", "upkeep-model", "max-context-tokens", "timezone")


def run(arguments: argparse.Namespace) -> int:
    from context_agent.agent.commands.memory import describe_tidy
    from context_agent.cli.turns import lazy_model
    from context_agent.context.shared_memory import SharedMemory
    from context_agent.context.upkeep import complete_tidy
    from context_agent.notes.taking.model import UpkeepModel
    from context_agent.prompt.packing import budget_for
    from context_agent.runtime import flow
    from context_agent.runtime.jobs import deadline_in

    settings = load_settings(arguments)._replace(embeddings=None)
    config, model = settings.agent_config(), lazy_model(settings.upkeep_model or settings.model)
    with SharedMemory.configured(existing_store(settings.dir), config) as memory:
        filer = UpkeepModel(
            model,
            budget_for(model, config),
            config.token_counter,
            deadline=lambda: deadline_in(config.max_turn_seconds),
            add_usage=lambda _: None,  # usage is a session's, and there is none
            redact=memory.store.redact_message,
        )
        plan = memory.tidy_with(lambda plan: flow.run(complete_tidy(plan, memory.store, filer)))
        say(describe_tidy(plan))
        if not plan:
            return 0
        if arguments.yes or (sys.stdin and sys.stdin.isatty() and agrees("Make these changes?")):
            memory.confirm()
            say("Tidied. `context-agent undo` reverses all of it.")
        else:
            remark("Nothing was changed. To tidy, add --yes.")
    return 0
