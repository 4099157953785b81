import pytest

from context_agent.store.formats.citations import cite, cited_source, cited_span
from context_agent.store.formats.notes import parse_notes

SAID = "Long day! The vet says Pip weighs 4 kg.\nShe needs 2 pills, twice a day. 猫は元気です。Bye"


def cited(quote, message=SAID):
    span = cited_span(cite("main/m3", SAID, quote), message)
    return span and message[slice(*span)].strip()


@pytest.mark.parametrize(
    ("quote", "sentences"),
    [
        ("pip WEIGHS 4 kg", "The vet says Pip weighs 4 kg."),
        ("4 kg. She needs", "The vet says Pip weighs 4 kg.\nShe needs 2 pills, twice a day."),
        ("Long day … Pip", "Long day! The vet says Pip weighs 4 kg."),
        ("元気", "猫は元気です。"),
        ("Pip weighs 5 kg", None),
        ("?!", None),
    ],
)
def test_a_citation_finds_the_sentences_that_hold_its_quote(quote, sentences):
    assert cited(quote) == sentences


def test_a_citation_outlasts_changes_to_other_sentences_only():
    assert cited("2 pills", SAID.replace("Long day! ", "")) == "She needs 2 pills, twice a day."
    assert cited("2 pills", SAID.replace("2 pills", "3 pills")) is None


def test_a_note_gives_its_source_without_the_marks():
    citation = cite("c# work/m3", SAID, "Pip weighs")
    (note,) = parse_notes(f"- Pip weighs 4 kg <!-- 2026-01-05 source={citation} -->\n", "NOTES.md")
    assert (note.source, note.sources) == ("c# work/m3", ("c# work/m3",))
    assert note.comment.citations == (citation,)


def test_an_older_citation_names_the_whole_message():
    assert cited_source("main/m3") == "main/m3"
    assert cited_span("main/m3", SAID) is None
