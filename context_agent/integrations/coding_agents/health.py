"""What `doctor` says of the hooks: being registered does not mean that a client runs them."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from context_agent.integrations.coding_agents.client import Client
from context_agent.integrations.coding_agents.state import (
    ANY_EVENT,
    FAILED,
    FIRED,
    SETUP,
    HookState,
)
from context_agent.models.json_fields import Record


def hook_report(client: Client, store: str, here: Path | None) -> Iterator[tuple[bool, str]]:
    """Each line, after whether it is a problem. A client that is not set up gets none.

    `here` is a project that is known to use the store. It may have moved since its setup.
    """
    state = HookState(store, client.name)
    fired, failed = sorted(state.all(FIRED), key=lambda each: each["time"]), state.all(FAILED)
    records = *state.all(SETUP), *fired, *failed
    if not here and not any(client.is_set_up(Path(record["project"])) for record in records):
        return
    if fired:
        listed = ", ".join(f"{each['event']} {_when(each)}" for each in fired)
        yield False, f"{client.title}: hooks have fired, last for {listed}."
    elif not failed:
        approval = f" It will ask {client.approvals[0]}" if client.approvals else ""
        yield True, f"{client.title}: no hook has fired yet. Start it in the project.{approval}"
    for failure in failed:
        alike = [each for each in fired if failure["event"] in (each["event"], ANY_EVENT)]
        is_over = any(each["time"] > failure["time"] for each in alike)
        line = f"{client.title}: {failure['event']} failed {_when(failure)}: {failure['cause']}"
        yield not is_over, line + (" (it has worked since)" if is_over else "")


def _when(record: Record) -> str:
    return f"on {datetime.fromtimestamp(record['time']).astimezone():%Y-%m-%d at %H:%M}"
