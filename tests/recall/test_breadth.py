"""What fills a prompt after its best matches."""

import random

import pytest

from context_agent.recall import weights

WORDS = [f"{a}{b}" for a in ("bal", "cor", "dun", "fen", "gil", "hob") for b in "aeiouy"]


def prose(seed, words):
    chance = random.Random(seed)
    return " ".join(f"{' '.join(chance.choices(WORDS, k=10))}." for _ in range(words // 10))


@pytest.fixture
def ask(recall):
    return lambda text, **more: recall.search(text, limit=200, with_neighbours=True, **more)


@pytest.fixture
def talk(say):
    """Store exchanges with long replies, none like another."""

    def talk(requests, session, reply="{}"):
        for request in requests:
            answer = reply.format(prose(f"{session}{request}", 300))
            say(f"{request} {prose(request, 10)}", answer, session=session)

    return talk


def test_a_broad_question_gets_one_passage_of_many_replies(talk, ask):
    talk([f"My canoe, step {n}." for n in range(60)], "a")
    talk([f"Other {n}." for n in range(60)], "b")
    hits = ask("How did my canoe come along?")[:100]
    replies = [hit.anchor for hit in hits if hit.role == "assistant"]
    assert len(set(replies)) >= 0.9 * len(replies) >= 30
    assert {hit.exchange for hit in hits if hit.role == "user"} >= {hit.exchange for hit in hits}


def test_a_reply_is_shown_by_its_most_telling_passage(talk, ask):
    talk([f"My canoe, step {n}." for n in range(40)], "a", "{} Use epoxy on the keel.")
    talk([f"Other {n}." for n in range(60)], "b")
    hits = ask("What about my canoe, its keel and the epoxy?")
    best = {hit.anchor: hit.text for hit in reversed(hits) if hit.role == "assistant"}
    assert sum("epoxy" in text for text in best.values()) > 35


def test_the_best_matches_keep_their_places(talk, ask, monkeypatch):
    talk([f"My canoe, step {n}." for n in range(60)], "a")
    talk(["Other.", "My canoe is green, with a green seat.", "More."], "b")
    wide = ask("Is my canoe green?")
    monkeypatch.setattr(weights, "STRETCH", 0)
    monkeypatch.setattr(weights, "OTHER_SIDE", 0)
    plain = ask("Is my canoe green?")
    assert wide[: weights.HEAD] == plain[: weights.HEAD] and wide != plain


def test_what_was_said_amid_a_topic_comes_before_a_mention_in_passing(talk, ask):
    steps = [f"My canoe, step {n}." for n in range(30)]
    talk([*steps[:15], "Changed the plan: cedar instead.", *steps[15:]], "a")
    talk([f"Other {n}." for n in range(30)], "b")
    talk(["Name a craft."], "b", "{} Or a canoe.")
    talk([f"Further {n}." for n in range(30)], "b")
    texts = [hit.text for hit in ask("How did my canoe come along?")]
    [change], [mention] = (
        [n for n, text in enumerate(texts) if words in text] for words in ("cedar", "a canoe")
    )
    assert change < mention


def test_a_session_that_dwelt_on_the_topic_brings_its_summary(say, ask, root):
    say(*(text for n in range(4) for text in (f"The canoe, step {n}.", f"Good, {n}.")))
    say("Saw a canoe.", "Nice.", "Now taxes.", "Yes.", "And the rent.", "Paid.", session="b")
    (root / "sessions/a/session_summary.md").write_text("- Chose cedar.\n- Launched in May.\n")
    (root / "sessions/b/session_summary.md").write_text("- Filed the return.\n")

    def summaries(**more):
        return sorted(hit.text for hit in ask("canoe", **more) if hit.kind == "summary")

    assert summaries() == ["Chose cedar.", "Launched in May."]
    assert summaries(skip=["sessions/a/session_summary.md"]) == summaries(within="sessions/b") == []


def test_a_subject_is_followed_by_its_names_into_a_session_that_does_not_mention_it(say, ask):
    for n, news in enumerate(["is cold", "has mice", "goes to Okafor", "needs a floor"]):
        say(f"The attic {news}.", f"Noted, {n}.", session=f"s{n}")
    say("Today Okafor found dry rot.", "Stop the work.", session="t")
    say("Today Lindqvist called.", "Good.", session="u")
    texts = [hit.text for hit in ask("How did the attic develop?")]
    assert "attic" in texts[0] and "Today Okafor found dry rot." in texts
    assert "Today Lindqvist called." not in texts
