import pytest

from context_agent.notes.format.citations import (
    cite,
    cited_source,
    cited_span,
    sealed,
    unsealed,
    was_reworded,
)
from context_agent.notes.format.outline import read_outline

SAID = "Long day! The vet says Pip weighs 4 kg.\nShe needs 2 pills, twice a day. 猫は元気です。Bye"


def citing(quote, source="main/m3"):
    return cite(source, SAID, SAID.index(quote), SAID.index(quote) + len(quote))


def cited(quote, message=SAID):
    span = cited_span(citing(quote), message)
    return span and message[slice(*span)].strip()


@pytest.mark.parametrize(
    ("quote", "sentences"),
    [
        ("Pip weighs 4 kg", "The vet says Pip weighs 4 kg."),
        ("4 kg.\nShe needs", "The vet says Pip weighs 4 kg.\nShe needs 2 pills, twice a day."),
        ("day! The", "Long day! The vet says Pip weighs 4 kg."),
        ("元気", "猫は元気です。"),
    ],
)
def test_a_citation_finds_the_sentences_that_hold_its_quote(quote, sentences):
    assert cited(quote) == sentences


def test_a_citation_outlasts_changes_to_other_sentences_only():
    assert cited("2 pills", SAID.replace("Long day! ", "")) == "She needs 2 pills, twice a day."
    assert cited("2 pills", SAID.replace("2 pills", "3 pills")) is None


def test_a_note_gives_its_source_without_the_marks():
    citation = sealed(citing("Pip weighs", "c# work/m3"), "Pip weighs 4 kg")
    (note,) = read_outline(
        f"- Pip weighs 4 kg <!-- 2026-01-05 source={citation} -->\n", "NOTES.md"
    ).notes
    assert (note.source, note.sources) == ("c# work/m3", ("c# work/m3",))
    assert note.comment.citations == (citation,)


def test_an_older_citation_names_the_whole_message():
    assert cited_source("main/m3") == "main/m3"
    assert cited_span("main/m3", SAID) is None


def test_a_seal_is_broken_by_other_words_but_not_by_markup():
    citation = sealed(citing("Pip"), "Pip weighs 4 kg")
    assert unsealed(citation) == citing("Pip")
    assert not was_reworded("**Pip** weighs 4 kg.", [citation])
    assert was_reworded("Pip weighs 5 kg", [citation])
    assert not was_reworded("Pip weighs 5 kg", ["main/m3"])
