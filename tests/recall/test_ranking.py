import random
from datetime import UTC, datetime, timedelta, timezone

import pytest

from context_agent.messages import Message
from context_agent.recall import weights
from context_agent.recall.bm25 import Ranker

NOW = datetime(2026, 3, 11, 12, tzinfo=UTC)
PROMPT = {"with_neighbours": True, "now": NOW, "limit": 50}


def test_plain_scores_are_those_of_rank_bm25(say, recall, monkeypatch, root):
    for signal in ("FROM_BEFORE", "FROM_AFTER", "SESSION", "BREVITY", "CROWDING", "TOPICALITY"):
        monkeypatch.setattr(weights, signal, 0)
    monkeypatch.setattr(weights, "LONGEST", 99)
    chance, words = random.Random(1), ["tea", "kettle", "milk", "oak", "ship", "lamp", "fig", "the"]
    texts = [" ".join(chance.choices(words, k=chance.randint(1, 20))) for _ in range(150)]
    say("tea ship", session="gone")
    for start in range(0, len(texts), 2):
        say(*texts[start : start + 2], session=f"s{start % 3}")
        recall.refresh()
    (root / "sessions/gone/chat.md").unlink()
    for query in ("tea", "oak ship", "milk fig lamp unknown"):
        expected = {texts[index]: score for index, score in Ranker(texts).rank(query)}
        scores = {hit.text: hit.score for hit in recall.search(query, limit=999)}
        assert scores == pytest.approx(expected, rel=1e-5)


def test_a_prompt_gets_the_answer_after_a_match_and_a_search_does_not(say, found):
    say("Which dentist is good?", "Dr Okafor, by the park.")
    say("Unrelated words.", session="b")
    assert found("dentist", **PROMPT) == ["Which dentist is good?", "Dr Okafor, by the park."]
    assert found("dentist") == ["Which dentist is good?"]


def test_an_answer_is_reached_across_a_run_of_short_messages(say, found):
    say("hows the new flat")
    say("omg", "haha", "so", "tiny but it has a balcony")
    assert "tiny but it has a balcony" in found("What is the flat like?", **PROMPT)


def test_short_messages_in_between_part_less_than_long_ones(say, found):
    say("hows the flat", "omg", "haha", "so", "it has a balcony")
    say("hows the flat now", "First, the news from work. " * 20, "it has a cellar", session="b")
    texts = found("flat", **PROMPT)
    assert texts.index("it has a balcony") < texts.index("it has a cellar")


def test_a_match_counts_more_in_a_session_that_is_about_the_question(say, found, monkeypatch):
    for signal in ("FROM_BEFORE", "FROM_AFTER"):
        monkeypatch.setattr(weights, signal, 0)
    say("Off to Lisbon.", "The hotel is Sol.")
    say("Off to Oslo.", "The hotel is Vik.", session="b", on="2026-03-03")
    texts = found("Lisbon hotel")
    assert texts.index("The hotel is Sol.") < texts.index("The hotel is Vik.")


def test_a_reply_may_come_two_days_later(say, found):
    say("which dentist do u go to")
    say("sorry, was away. okafor", on="2026-03-04")
    assert "sorry, was away. okafor" in found("dentist", **PROMPT)


def test_a_bare_answer_is_kept_for_each_question_that_got_it(say, found):
    say("Rent paid for March?", "yes", "Rent paid for May?", "yes", "Rent paid for May?", "yes")
    assert found("rent", **PROMPT).count("yes") == 2


def test_a_long_silence_ends_a_conversation(say, found):
    say("The dentist was fine.")
    say("Lovely soup.", on="2026-03-09")
    assert found("dentist", **PROMPT) == ["The dentist was fine."]


def test_neighbours_are_found_across_an_archive_and_not_among_notes(say, found, root):
    say("Which dentist is good?")
    (root / "sessions/a/archive").mkdir()
    (root / "sessions/a/chat.md").rename(root / "sessions/a/archive/00001.md")
    say("Dr Okafor.")
    (root / "list.md").write_text("- dentist at ten\n- buy soup\n")
    assert set(found("dentist", **PROMPT)) == {
        "Which dentist is good?",
        "Dr Okafor.",
        "dentist at ten",
    }


def test_the_speaker_whom_the_question_names_comes_first(say, found):
    say("My bike is red.", "My bike is tan.", names=("Mia", "Tom"))
    assert found("What colour is Mia's bike?")[0] == "My bike is red."
    assert found("What colour is Tom's bike?")[0] == "My bike is tan."
    assert found("What did Tom say?") == ["My bike is tan."]


@pytest.mark.parametrize(
    ("asked", "names"),
    [("Mia Berg", ("Mia Berg", "Tom Berg")), ("Will", ("will", "tom")), ("Una", ("Una", "Tom"))],
)
def test_a_speaker_is_known_despite_a_shared_surname_or_a_common_word(say, found, asked, names):
    say("My bike is red.", "My bike is tan.", names=names)
    assert found(f"What colour is {asked}'s bike?")[0] == "My bike is red."


@pytest.mark.parametrize("name", ["Una", "Les", "Das"])
def test_a_name_that_is_a_stop_word_elsewhere_is_found(say, found, name):
    say(f"{name} fixes the boiler.")
    assert found(f"Who is {name}?") == [f"{name} fixes the boiler."]
    assert found(f"{name} Xyz?") == []


def test_i_means_the_user_unless_the_question_is_what_the_assistant_said(say, found):
    say("A hotel near the old harbour, please.", "Hotel Sol.")
    assert found("Which hotel do I want?")[0].startswith("A hotel")
    assert found("Which hotel did you suggest for my stay?")[0] == "Hotel Sol."


@pytest.mark.parametrize(
    ("when", "dish"), [("yesterday", "stew"), ("last March", "soup"), ("on 2 January", "rice")]
)
def test_a_date_picks_among_equal_matches(say, found, when, dish):
    for day, food in [("2025-03-20", "soup"), ("2026-01-02", "rice"), ("2026-03-10", "stew")]:
        say(f"I cooked {food}.", on=day)
    say("I cooked eggs.", on="2026-03-11")
    assert found(f"What did I cook {when}?", now=NOW)[0] == f"I cooked {dish}."


def test_a_date_alone_finds_that_day_in_the_askers_time_zone(say, found):
    say("Early.", on="2026-03-10T03:00")
    say("Late.", on="2026-03-11T03:00")
    assert found("What did we discuss yesterday?", now=NOW) == ["Early."]
    west = NOW.astimezone(timezone(timedelta(hours=-8)))
    assert found("What did we discuss yesterday?", now=west) == ["Late."]


@pytest.mark.parametrize("hours", [-8, 0, 9])
def test_a_bare_date_is_that_day_in_every_time_zone(say, found, hours):
    for day in (9, 10, 11):
        say(f"Day {day}.", on=f"2026-03-{day:02}")
    now = NOW.astimezone(timezone(timedelta(hours=hours)))
    assert found("What did we discuss yesterday?", now=now) == ["Day 10."]


def test_a_past_day_is_recalled_even_if_the_words_differ(say, found):
    say("Made lasagne.", on="2026-03-10")
    assert found("What did I cook yesterday?", **PROMPT) == ["Made lasagne."]
    assert found("Who won the cup yesterday?", **PROMPT) == []


def test_a_follow_up_borrows_its_subject(say, found):
    say("The Brava kettle is 80 euros.", session="b")
    say("The price of the tent was high.", session="c")
    earlier = [Message.user("Tell me about the Brava kettle"), Message.assistant("It is steel.")]
    assert "The Brava kettle is 80 euros." in found("and its price?", earlier=earlier, **PROMPT)
    assert found("What is the capital of Peru?", earlier=earlier, **PROMPT) == []
    assert found("ok thanks", earlier=earlier, **PROMPT) == []


@pytest.mark.parametrize("question", ["How much?", "why", "Tell me more.", "What else?"])
def test_a_follow_up_needs_no_pronoun(say, found, question):
    say("The Brava kettle is 80 euros.")
    earlier = [Message.user("Tell me about the Brava kettle"), Message.assistant("It is steel.")]
    assert found(question, earlier=earlier, **PROMPT) == ["The Brava kettle is 80 euros."]


@pytest.mark.parametrize("question", ["what is 7 times 8", "Tell me something about Peru", ""])
def test_an_unrelated_question_recalls_nothing(say, found, question):
    say(*(f"Tell the crew of boat {n} something: reef in good time" for n in range(200)))
    assert found(question, **PROMPT) == []


def test_the_newer_of_two_equal_matches_comes_first(say, found):
    say("The gate code is 1111.", session="z", on="2026-01-01")
    say("The gate code is 2222.", session="a", on="2026-02-01")
    assert found("gate code")[0] == "The gate code is 2222."


def test_a_repeated_message_does_not_crowd_out_the_answer(say, found):
    say("The booking code for the long trip north is QX-4471.", session="b")
    say(*["My booking code?"] * 3000)
    assert [text[:11] for text in found("booking code", **PROMPT)] == ["My booking ", "The booking"]


def test_the_question_after_a_long_paste_counts(say, found):
    say("The landlord is Mr Abara.")
    log = "\n".join(f"line {n} error e{n} in worker" for n in range(5000))
    assert found(f"{log}\nWho is the landlord?") == ["The landlord is Mr Abara."]


def test_one_huge_message_leaves_room_for_other_matches(say, recall):
    say(
        " ".join(f"Tea tea tea {n}." for n in range(20_000)),
        "We also spoke of tea, at some length.",
    )
    assert sorted(hit.role for hit in recall.search("tea")) == ["assistant", "user"]


def test_a_word_that_passages_repeat_counts_more_than_a_rarer_one_that_they_do_not(say, found):
    def words(seed, count):
        return " ".join(
            random.Random(seed).sample(["clay", "glaze", "slip", "wheel", "ash"], count)
        )

    about = [f"The kiln {words(n, 3)}, as the kiln is old." for n in range(30)]
    passing = [f"A thorough {words(n, 4)} job." for n in range(20)]
    for n, text in enumerate([*about, "The kiln is hot.", *passing]):
        say(Message.user(text), session=f"s{n % 2}", on=f"20{n:02}-01-01")
    say(*(f"Other {n}." for n in range(100)), session="rest")
    texts = found("a thorough account of the kiln", limit=99)
    assert texts.index("The kiln is hot.") < min(map(texts.index, passing))
