"""Questions about a whole history."""

import random
from itertools import chain

import pytest

from context_agent.messages import Message
from context_agent.recall import weights

PARTS = "roof wall floor stair door window pipe wire tile beam porch attic cellar gutter hearth"
PROMPT = {"with_neighbours": True, "limit": 100}


def words(seed, count):
    return " ".join(random.Random(seed).sample(PARTS.split(), count))


@pytest.fixture
def renovation(say, root):
    """Four months of requests on one subject, with long replies that never name it."""
    for month in range(1, 5):
        exchanges = (
            (
                f"For my renovation: {words(n, 5)}",
                f"Advice {n}: {words(-n, 6)}. " + "Take it slowly. " * 25,
            )
            for n in range(30 * month, 30 * month + 30)
        )
        say(*chain.from_iterable(exchanges), session=f"m{month}", on=f"2026-0{month}-02")
        (root / f"sessions/m{month}/session_summary.md").write_text(f"Stage {month} was settled.")
    say("Soup tonight?", session="other")
    (root / "sessions/other/session_summary.md").write_text("Dinner was settled.")


def test_a_broad_question_gets_both_speakers_and_the_summaries(renovation, recall, monkeypatch):
    def ask():
        return recall.search("How did my renovation go?", with_neighbours=True, limit=125)

    hits = ask()
    assert sum(hit.role == "assistant" for hit in hits) > 20
    assert {hit.timestamp.month for hit in hits if hit.role} == {1, 2, 3, 4}
    summaries = {hit.text for hit in hits if not hit.role}
    assert summaries and all(text.startswith("Stage") for text in summaries)
    monkeypatch.setattr(weights, "BREADTH", 0)
    assert all(hit.role for hit in ask())


def test_a_pointed_question_keeps_its_match_first(renovation, say, found):
    say("The permit for my renovation is B-7719.", session="permit")
    texts = found("What is my renovation permit?", **PROMPT)
    assert "B-7719" in texts[0]
    assert not any(text.startswith(("Stage", "Advice")) for text in texts[:10])


def test_a_summary_that_is_not_wanted_stays_out(renovation, recall):
    skip = [f"sessions/m{month}/session_summary.md" for month in range(1, 5)]
    assert all(hit.role for hit in recall.search("my renovation", skip=skip, **PROMPT))


def test_a_summary_that_matches_by_itself_is_shown_once(renovation, root, found):
    for month in range(1, 5):
        (root / f"sessions/m{month}/session_summary.md").write_text(f"Renovation, stage {month}.")
    texts = found("my renovation", **PROMPT)
    assert texts.count("Renovation, stage 4.") == 1


def test_a_word_that_passages_repeat_counts_more_than_a_rarer_one_that_they_do_not(say, found):
    about = [f"The kiln {words(n, 3)}, as the kiln is old." for n in range(30)]
    passing = [f"A thorough {words(n, 4)} job." for n in range(20)]
    for n, text in enumerate([*about, "The kiln is hot.", *passing]):
        say(Message.user(text), session=f"s{n % 2}", on=f"20{n:02}-01-01")
    say(*(f"Other {n}." for n in range(100)), session="rest")
    texts = found("a thorough account of the kiln", limit=99)
    assert texts.index("The kiln is hot.") < min(map(texts.index, passing))
