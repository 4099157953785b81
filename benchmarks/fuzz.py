"""Coverage-guided fuzzing of the store's parsers. Needs `pip install atheris`.

    python -m benchmarks.fuzz {encodings,front_matter,notes,transcript} -max_total_time=60

Each target asserts what must hold for any input. Further arguments go to libFuzzer. Keep what it
finds in tests/store/test_fuzz_finds.py.
"""

import datetime
import sys
import warnings
from contextlib import suppress

PIECES = [
    *("\n", "\n\n", " ", "  ", "\t", "\xa0", "\\", "- ", "* ", "1. ", "> ", "• ", "# ", "## ", "|"),
    *("[ ] ", "[x]", "~~", "~", "`", "```", "~~~", "<!--", "-->", "---\n", "===\n", "|-|-|\n"),
    *("user", "User", "assistant", " (ts=", "2026-03-02", " calls=1", " pad=1,2", " escaped=1"),
    *(" fence=added", ")", "```tool-calls\n", '{"name":"f","id":"1","arguments":', "&#10;"),
    *("<<<<<<< a\n", "=======\n", "title: ", "&a ", "*a", "!!", "? ", "tea", "é", "\u2028"),
]
DAY = datetime.date(2026, 3, 2)


def as_text(data: bytes) -> str:
    """High bytes stand for pieces of Markdown, which the fuzzer would take long to spell."""
    text = "".join(chr(byte) if byte < 128 else PIECES[byte % len(PIECES)] for byte in data)
    return text.replace("\r", "").replace("\0", "")  # decoding leaves neither


def encodings(data: bytes) -> None:
    from context_agent.store.formats.document import decode

    for path in ("a.md", chat := "sessions/a/chat.md"):
        document = decode(path, data)
        assert document.binary_line or document.encode(document.text) == data
    if document.binary_line:
        return
    with suppress(UnicodeError):  # the store then converts the file
        grown = data + document.encode_addition("\n\nZoë\n")
        assert decode(chat, grown).text.endswith("\nZoë\n")


def front_matter(data: bytes) -> None:
    from context_agent.store.formats.front_matter import read_front_matter

    text = f"---\ntitle: {as_text(data)}\n---\nbody"
    assert text.endswith(body := read_front_matter(text).body) and body.endswith("body")


def notes(data: bytes) -> None:
    from context_agent.errors import LimitError, StoreError
    from context_agent.notes.format.edits import finish_task, render_item, strike_note
    from context_agent.notes.format.outline import NoteFile, read_outline
    from context_agent.notes.format.placement import add_items
    from context_agent.text.display import one_line

    def read(text: str) -> tuple:
        return read_outline(text, "NOTES.md").notes

    text, _, words = as_text(data).partition("\x01")
    with suppress(LimitError, StoreError):  # a refusal by name is a right answer
        words = one_line(words) or "New"
        add_items(file := NoteFile("NOTES.md", text), [(None, render_item(words, str(DAY)))])
        added = file.notes[-1]
        assert (added.text, added.kind, added.struck) == (words, "note", False), "add"
        true = [note for note in read(text) if not note.struck]
        for note in true[:3]:
            strike_note(file := NoteFile("NOTES.md", text), note, DAY, has_successor=True)
            left = [each for each in file.notes if not each.struck]
            assert len(left) == len(true) - 1, "strike"
            if note.kind == "todo":
                finish_task(file := NoteFile("NOTES.md", text), note, "cancelled", DAY)
                ticked = [n for n in file.notes if n.line == note.line]
                assert [each.kind for each in ticked] == ["done"], "tick"


def transcript(data: bytes) -> None:
    from context_agent.messages import Message
    from context_agent.store.formats.document import decode
    from context_agent.store.formats.transcript import parse, parse_backwards, render

    text = as_text(data)
    entries = list(parse(text))
    document = decode("chat.md", text.encode(errors="replace"))
    assert list(parse_backwards(document))[::-1] == list(parse(document.text))
    said = [*(entry.message for entry in entries), Message("user", text, name=text[:9])]
    assert [entry.message for entry in parse("".join(map(render, said)))] == said


TARGETS = {each.__name__: each for each in (encodings, front_matter, notes, transcript)}


def main() -> None:
    import atheris

    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(__doc__)
    target = TARGETS[sys.argv.pop(1)]
    warnings.simplefilter("error")
    with atheris.instrument_imports(include=["context_agent"]):
        target(b"")
    atheris.Setup([sys.argv[0], "-max_len=60", "-len_control=0", *sys.argv[1:]], target)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
