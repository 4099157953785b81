import json
import tracemalloc

import pytest

from context_agent import Memory
from tests.coding_agents import samples
from tests.coding_agents.samples import DAY, DUMP, NOISE, WRITERS, lines

TURNS = [("Keep carts for nine days", "Carts now last nine days."), ("yes", "Done.")]


def transcript(box, client, turns=TURNS, session="ses_1", **options):
    suffix = "json" if client == "opencode" else "jsonl"
    return box.write(f"logs/{session}.{suffix}", WRITERS[client](session, turns, **options))


@pytest.mark.parametrize("client", WRITERS)
def test_only_what_was_said_and_done_is_imported(box, cli, client):
    assert cli("import", transcript(box, client)).status == 0
    stored = box.stored()
    assert stored.count("## user") == 2 and "\nKeep carts for nine days\n" in stored
    assert stored.count("Carts now last") == 1 and "src/cart.py" in stored
    assert NOISE not in stored and DUMP not in stored
    with Memory(box.store) as memory:
        assert str(memory.search("carts")[0].timestamp.date()) == DAY


def test_an_import_notes_decisions_with_their_days_and_only_once(box, cli):
    turns = [("Decision: carts last nine days. Remind me to tell Bo", "Fine."), *TURNS]
    cli("import", transcript(box, "codex", turns))
    with Memory(box.store) as memory:
        (note,) = memory.notes()
        assert (note.text, str(note.date), memory.todos()) == ("carts last nine days", DAY, [])
        memory.remove(note.id)
        cli("import", transcript(box, "codex", [*turns, ("Go on", "Going.")]))
        assert not memory.notes()


@pytest.mark.parametrize("client", WRITERS)
def test_a_grown_transcript_adds_only_its_new_turn(box, cli, client):
    cli("import", transcript(box, client))
    assert "Nothing new" in cli("import", "logs").out
    cli("import", transcript(box, client, [*TURNS, ("yes", "Done.")]))
    assert [box.stored().count(text) for text in ("Keep carts", "\nyes\n", "Done.")] == [1, 2, 2]


@pytest.mark.parametrize("client", ["claude-code", "opencode"])
def test_a_fork_repeats_nothing(box, cli, client):
    transcript(box, client)
    transcript(box, client, [*TURNS, ("Make it ten", "Ten it is.")], session="ses_2")
    cli("import", "logs")
    assert [box.stored().count(text) for text in ("Keep carts", "Make it ten")] == [1, 1]


@pytest.mark.parametrize(
    ("client", "mark"),
    [
        ("codex", {"source": {"subagent": {"thread_spawn": {}}}}),
        ("gemini", {"kind": "subagent"}),
        ("opencode", {"parentID": "ses_0"}),
    ],
)
def test_a_sub_agents_task_is_not_the_users_words(box, cli, client, mark):
    assert "passed over" in cli("import", transcript(box, client, **mark)).err
    assert box.stored() == ""


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini"])
def test_odd_records_and_a_torn_last_line_cost_nothing_else(box, cli, client):
    first, *rest = WRITERS[client]("one", TURNS).splitlines(keepends=True)
    odd = [[], 7, {"type": "hologram"}, {"type": "user", "message": 3, "content": [None]}]
    text = "".join(["\ufeff", first, lines(odd), *rest, '{"type": "us']).replace("\n", "\r\n")
    assert cli("import", box.write("log.jsonl", text)).status == 0
    assert box.stored().count("## user") == 2


def test_a_damaged_line_is_reported_by_its_number(box, cli):
    first, rest = samples.codex("one", TURNS).split("\n", 1)
    done = cli("import", box.write("log.jsonl", f"{first}\n{{oops\n{rest}"))
    assert (
        done.status == 1 and "log.jsonl:2: not valid JSON" in done.err and "Done." in box.stored()
    )


def test_a_transcript_is_never_held_whole(box, cli):
    output = {
        "type": "user",
        "message": {"content": [{"type": "tool_result", "content": "x" * 10**5}]},
    }
    cli("import", transcript(box, "codex"))  # so that no import of a module is counted
    path = box.write("big.jsonl", samples.claude_code("big", TURNS) + lines([output] * 300))
    tracemalloc.start()
    try:
        assert "in 1 session" in cli("import", path).out
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 5
    finally:
        tracemalloc.stop()


def test_text_typed_in_mid_turn_is_kept(box, cli):
    queued = {"type": "queued_command", "prompt": "Use pnpm", "origin": {"kind": "human"}}
    more = lines([{"type": "attachment", "uuid": "q", "attachment": queued}])
    cli("import", box.write("log.jsonl", samples.claude_code("one", TURNS) + more))
    assert "Use pnpm" in box.stored()


def test_a_slash_commands_arguments_are_a_persons_words(box, cli):
    command = (
        "<command-message>mend is running…</command-message>\n<command-name>/mend</command-name>\n"
        "<command-args>the <b> tags, and\nnever touch vendor/</command-args>"
    )
    cli(
        "import",
        box.write(
            "log.jsonl",
            samples.claude_code("one", [])
            + lines([{"type": "user", "uuid": "u", "message": {"content": command}}]),
        ),
    )
    assert "\n/mend the <b> tags, and\nnever touch vendor/\n" in box.stored()
    assert "running" not in box.stored()


def test_older_formats_are_read(box, cli):
    def event(kind, **payload):
        return {"timestamp": samples.at(0), "type": kind, "payload": payload}

    shell = json.dumps({"command": ["bash", "-lc", "make vet"]})
    older = [
        event("event_msg", type="user_message", message="Vet it"),
        event("response_item", type="function_call", name="shell", arguments=shell),
        event("event_msg", type="agent_message", message="Vetted."),
    ]
    box.write("logs/a.jsonl", samples.codex("a", []) + lines(older))
    said = [{"id": "1", "type": "user", "content": "Lint it"}]
    box.write("logs/b.json", {"sessionId": "b", "projectHash": "0", "messages": said})
    assert cli("import", "logs").status == 0
    assert all(text in box.stored() for text in ("Vet it", '"make vet"', "Vetted.", "Lint it"))


def test_geminis_compaction_and_rewind_leave_no_stray_words(box, cli):
    def said(key, kind, text):
        return {"id": key, "timestamp": samples.at(9), "type": kind, "content": [{"text": text}]}

    more = [
        said("s", "user", f"<state_snapshot>{NOISE}</state_snapshot>"),
        said("copy", "user", "Keep carts for nine days"),
        {"$patch": {"removeIds": ["b0"]}},
        said("oops", "user", "Drop the table"),
        {"$rewindTo": "oops"},
        said("next", "user", "Back it up, with its `<state_snapshot>`"),
    ]
    cli("import", box.write("log.jsonl", samples.gemini("one", TURNS) + lines(more)))
    counts = [box.stored().count(text) for text in ("Keep carts", NOISE, "Drop", "Back it up")]
    assert counts == [1, 0, 0, 1]


def test_opencodes_database_is_read(box, cli):
    child = samples.opencode("ses_2", [(NOISE, NOISE)], parentID="ses_1")
    samples.opencode_database(box.project / "opencode.db", samples.opencode("ses_1", TURNS), child)
    assert "in 1 session" in cli("import", "opencode.db").out
    assert "Nothing new" in cli("import", transcript(box, "opencode")).out
    assert "cannot be read" in cli("import", box.write("other.db", "text")).err


def test_private_text_and_keys_are_not_stored(box, cli):
    key = "ghp_" + "h3Kd8Wq1Zr" * 3 + "7Tb2Lx"
    turn = f"Log in as <private>orla.quinn</private> with {key}", "I am in as orla.quinn now."
    cli("import", transcript(box, "codex", [turn]))
    assert "in as [private] now" in box.stored()
    assert "orla" not in box.stored() and key not in box.stored()
