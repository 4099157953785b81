"""The room for excerpts follows the strength of the match."""

import pytest

from context_agent import AgentConfig, SessionMemory
from context_agent.prompt.excerpts import LEAST_ROOM
from tests.embeddings import SubjectEmbeddings

CHAT = "## user (ts=2026-03-02T09:00:00Z)\n\n{}\n\n## assistant (ts=2026-03-02T09:00:00Z)\n\n{}\n"


@pytest.fixture(params=[None, SubjectEmbeddings], ids=["words", "meaning"])
def session(request, root, say):
    for n in range(150):
        said = f"Good morning, the greenhouse reads {n} degrees.", f"Vent {n} is open."
        (folder := root / f"sessions/s{n}").mkdir(parents=True)
        (folder / "chat.md").write_text(CHAT.format(*said))
    say("The best film I saw was Arrival.", session="evening")
    config = AgentConfig(embeddings=request.param and request.param())
    with SessionMemory(root, "asking", config) as session:
        session.memory.index()
        yield session


def excerpts(session, request):
    return next(each for each in session.prepare(request).report.layers if each.name == "Excerpts")


def test_a_chance_match_gets_little_room_and_the_report_says_so(session):
    weak = excerpts(session, "Translate good evening into German, Polish and Czech")
    clear = excerpts(session, "What does the greenhouse read?")
    assert 0 < weak.tokens <= LEAST_ROOM < clear.tokens / 5
    assert "held back" in weak.left_out
    assert "held back" not in clear.left_out


def test_a_weak_match_still_gets_its_best_passages(session):
    assert "Arrival" in session.prepare("Suggest a film for a rainy sofa marathon").text


def test_a_follow_up_is_as_strong_as_its_request(session):
    session.record("What does the greenhouse read?", "It varies with sunshine, wind and season.")
    assert excerpts(session, "And what else?").tokens > 5 * LEAST_ROOM


def test_a_match_in_the_window_earns_the_excerpts_no_room(session, say):
    say(*(f"Do polish the brass handle of door {n}." for n in range(40)), session="chores")
    session.record("Translate good evening into German, Polish and Czech", "Guten Abend.")
    again = excerpts(session, "Translate good night into German, Polish and Czech")
    assert again.tokens <= LEAST_ROOM and "held back" in again.left_out


def test_a_typo_finds_the_past(session):
    assert excerpts(session, "What does the grenhouse read?").tokens > 5 * LEAST_ROOM


@pytest.mark.parametrize(
    "request_",
    ["Is it safe to freeze rice?", "And who painted Guernica?", "How do they dye wool?"],
)
def test_a_new_subject_that_looks_like_a_follow_up_inherits_no_strength(session, request_):
    session.record("What does the greenhouse read?", "About 20.")
    assert excerpts(session, request_).tokens <= LEAST_ROOM


@pytest.mark.parametrize(
    "request_", ["And its humidity?", "And the QX-4471?", "Is that grenhouse overheating?"]
)
def test_a_follow_up_may_bring_one_new_word(session, request_):
    session.record("What does the greenhouse read?", "About 20.")
    assert excerpts(session, request_).tokens > LEAST_ROOM


@pytest.mark.parametrize(
    "form",
    [
        "{} Reply tersely.",
        "{} Could you format it as a numbered markdown table?",
        "{} Use terse bullets sorted chronologically, without preamble, jargon or emoji.",
    ],
)
def test_words_about_the_form_of_the_answer_do_not_starve_a_question(session, say, form):
    say(*(f"The {n}th crate of quinces went to the cannery in Ledbury." for n in range(60)))
    question = "How did the quince crates for the cannery in Ledbury progress overall?"
    asked = excerpts(session, question).tokens
    assert excerpts(session, form.format(question)).tokens >= asked > LEAST_ROOM


@pytest.mark.parametrize(
    "request_",
    [
        "What became of the quinces, sorted chronologically, tersely, without jargon?",
        "Summarise the quinces.",
        "Outline the quinces chronologically as terse numbered bullets",
        "Lunch starts soon, so hurry. Where are the quinces? Reply tersely.",
    ],
)
def test_a_request_that_names_a_subject_gets_room_whatever_else_it_says(root, say, request_):
    for n in range(200):
        say(f"Note {n}, as an {'example' if n % 7 == 0 else 'aside'}.", "Fine.", session="diary")
    say(*(f"The {n}th crate of quinces went to the cannery in Ledbury." for n in range(40)))
    with SessionMemory(root, "asking") as session:
        assert excerpts(session, request_).tokens > 3 * LEAST_ROOM
        assert excerpts(session, "Describe eclipses with an example").tokens <= LEAST_ROOM


@pytest.mark.parametrize(
    "request_",
    [
        "Explain how tides, eclipses and solstices arise. Good morning!",
        "My trombone slide sticks after rehearsals. Which vent is open?",
        "Is it open? I mean the museum of textiles in Ghent.",
    ],
)
def test_a_stock_sentence_does_not_make_an_unrelated_request_related(session, request_):
    assert excerpts(session, request_).tokens <= LEAST_ROOM


@pytest.mark.parametrize(
    "request_",
    ["Chronologically, five terse bullets: my regatta?", "Skizziere knapp die Regatta, sortiert."],
)
def test_a_subject_that_conversations_open_with_gets_room(root, say, request_):
    for n in range(24):
        topic = ["regatta", "cellar", "thesis", "choir"][n % 4]
        more = [f"Point {n}.{m} of many, with a few more words to it." for m in range(9)]
        say(f"Draft a plan {n} for the {topic}.", *more, session=f"s{n:02}")
    say("Bullets are best.", session="style")
    with SessionMemory(root, "asking") as session:
        found = excerpts(session, request_)
        assert found.tokens > 3 * LEAST_ROOM
        assert sum("regatta" in item.text for item in found.items) == 6
        assert excerpts(session, "Draft a sonnet about the moon").tokens <= LEAST_ROOM
