"""What becomes of a proposal: the model judges meaning, and the words are always the user's."""

import json
from datetime import date

import pytest

from context_agent import ScriptedModel


@pytest.fixture
def after(make_agent):
    """The agent after one message, on which the model proposes these changes."""

    def run(said, *changes, notes=(), todos=(), earlier=(), before="OK."):
        proposed = json.dumps({"changes": [{"quote": said} | each for each in changes]})
        model = ScriptedModel(before, notes=lambda _: proposed if is_last else '{"changes": []}')
        agent, is_last = make_agent(model, enable_skills=False), False
        for text in notes:
            agent.memory.remember(text)
        for text in todos:
            agent.memory.todo(text)
        for text in earlier:
            agent.chat(text)
        is_last = True
        agent.chat(said)
        return agent

    return run


def rows(table):
    return [tuple(line.strip().split(" | ")) for line in table.strip().split("\n")]


def add(text, **fields):
    return {"action": "add", "kind": "fact", "text": text} | fields


def replace(text, **fields):
    return {"action": "replace", "note": 1, "text": text} | fields


def texts(agent):
    return [note.text for note in agent.memory.notes()]


AS_WORDED = """
    I'm a vegetarian | User is a vegetarian
    Oh, and I never read poetry. | Never reads poetry
    Good news: I work at Halden now! | Works at Halden
    My name is Zoë | User's name is Zoë
    I don't drive | Does not drive
    I walk my dog daily | Walks their dog daily
    I study law | Studies law
    I'm vegan, so what can I cook? | Is vegan
    What can I bake, given that I'm coeliac? | Is coeliac
    Please use metric units | Use metric units
"""
IN_OWN_WORDS = """
    I have a toothache | Is a dentist
    I'm not vegetarian | Is vegetarian
    I'm hardly a cook | Is a cook
    I prefer tea over coffee | Prefers coffee over tea
    I owe Bob | Bob owes the user
    I keep bees out of my kitchen | Keeps bees
    I eat meat, but only on Sundays | Eats meat
    I lived in Porto | Lives in Porto
    I like my dogs | Likes dogs
    I write C++ | Writes C
    Jan is vegan | Jane is vegan
    I'm allergic to nuts? | Is allergic to nuts
    Tom said "I own a boat" | Owns a boat
    My sister is a doctor and lives in Oslo | Lives in Oslo
    Meine Schwester wohnt in Oslo | Wohnt in Oslo
    Mieszkam w Gdańsku | Lives in Gdańsk
    我不吃肉 | 用户吃肉
    मैं शाकाहारी हूँ | Is vegetarian
"""


@pytest.mark.parametrize(("said", "text"), rows(AS_WORDED))
def test_a_note_that_plainly_says_the_same_is_saved_as_worded(after, said, text):
    assert texts(
        after(said, add(text, quote=said.rstrip("?").split(", so")[0].split("that ")[-1]))
    ) == [text]


@pytest.mark.parametrize(("said", "text"), rows(IN_OWN_WORDS))
def test_in_any_doubt_the_users_sentence_is_saved(after, said, text):
    assert texts(after(said, add(text))) == [said]


def test_a_short_quote_still_saves_the_whole_sentence(after):
    said = "Hi! I am not at all allergic to cats. What is a good breed?"
    agent = after(said, add("Allergic to cats", quote="allergic to CATS"))
    assert texts(agent) == ["I am not at all allergic to cats"]


@pytest.mark.parametrize(
    ("said", "quote"),
    [
        ("I keep bees.", "I am a beekeeper"),
        ("I keep bees.", ""),
        ("I keep beeswax.", "I keep bees"),
        ("Proofread: I own a boat. I sail daily.", "I sail daily"),
        ("Is this rude?\n> I own a boat", "I own a boat"),
        ("It fails:\n```\nI own a boat\n```", "I own a boat"),
    ],
)
def test_a_quote_that_is_not_the_users_is_refused(after, said, quote):
    agent = after(said, add("Owns a boat", quote=quote))
    assert texts(agent) == [] and len(agent.memory.why().refused) == 1


@pytest.mark.parametrize(("gap", "expected"), [(1, ["Keeps bees"]), (2, [])])
def test_a_quote_may_lie_in_the_last_two_messages(after, gap, expected):
    earlier = ["I keep bees.", *["It rains a lot."] * gap]
    agent = after(
        "Do save the bit on insects", add("Keeps bees", quote="I keep bees"), earlier=earlier
    )
    assert texts(agent) == expected


@pytest.mark.parametrize(
    ("said", "quote", "text"),
    [
        ("My sister is called Ana. She is vegan", "She is vegan", "She is vegan"),
        ("Mi hermana vive en Lyon. Es vegana", "Es vegana", "Su hermana es vegana"),
        ("I tried the new gym. I hated it", "I hated it", "Hates the gym"),
    ],
)
def test_a_sentence_comes_with_the_one_that_it_leans_on(after, said, quote, text):
    assert texts(after(f"Nice weather. {said}.", add(text, quote=quote))) == [said]


@pytest.mark.parametrize(
    ("before", "said", "text", "expected"),
    [
        ("Any allergies?", "Sesame", "Allergic to sesame", "“Any allergies?” Sesame"),
        (
            "Redis is quick. I suggest Postgres for the queue. Does that work?",
            "yes",
            "Use Postgres for the queue",
            "“I suggest Postgres for the queue.” yes",
        ),
    ],
)
def test_a_bare_answer_comes_with_what_it_answers(after, before, said, text, expected):
    assert texts(after(said, add(text), earlier=["Help me"], before=before)) == [expected]


def test_a_sentence_that_another_leans_on_is_not_saved_twice(after):
    first = add("My sister is called Ana", quote="My sister is called Ana", topic="Profile")
    agent = after(
        "My sister is called Ana. She is vegan.", first, add("Ana is vegan", quote="She is vegan")
    )
    assert [(n.text, n.in_profile) for n in agent.memory.notes()] == [
        ("My sister is called Ana. She is vegan", True)
    ]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Ich fahre ein Lastenrad, wo kann man das parken?", "Ich fahre ein Lastenrad"),
        ("I ride a cargo bike, or is it a trike?", "I ride a cargo bike, or is it a trike?"),
    ],
)
def test_a_question_is_left_off_a_statement_unless_it_casts_doubt(after, said, expected):
    assert texts(after(said, add("Cycles", quote=said.partition(",")[0]))) == [expected]


def test_a_day_in_another_clause_does_not_make_a_fact_pass(after):
    change = add("Allergic to sesame", quote="I'm allergic to sesame", topic="Profile")
    (note,) = after("I'm allergic to sesame so none of that tonight", change).memory.notes()
    assert note.in_profile and not note.is_past(date.max)


@pytest.mark.parametrize(
    ("said", "proposed", "expected"),
    [
        (
            "About me:\n- I live in Ghent\n- I work at Halden",
            [("I live in Ghent", "Lives in Ghent"), ("I work at Halden", "Is employed")],
            ["Lives in Ghent", "I work at Halden"],
        ),
        ("I can't stand:\n1. jazz\n2. dill", [("jazz", "Likes jazz")], ["I can't stand: jazz"]),
        (
            "I live in Porto and work at Norvik",
            [("I live in Porto", "Lives in Porto"), ("work at Norvik", "Works at Norvik")],
            ["Lives in Porto", "Works at Norvik"],
        ),
        (
            "I don't eat fish and meat",
            [("I don't eat fish", "Does not eat fish"), ("meat", "Meat")],
            ["Does not eat fish", "I don't eat fish and meat"],
        ),
        (
            "My wife is vegan and allergic to nuts",
            [("My wife is vegan", "My wife is vegan"), ("allergic to nuts", "Allergic to nuts")],
            ["My wife is vegan and allergic to nuts"],
        ),
    ],
)
def test_several_facts_become_several_notes_where_that_is_safe(after, said, proposed, expected):
    assert texts(after(said, *(add(text, quote=quote) for quote, text in proposed))) == expected


def test_two_todos_in_one_sentence_are_two_todos(after):
    todos = (add(text, kind="todo") for text in ("Call Bob", "Pay the rent"))
    agent = after("I need to call Bob and pay the rent.", *todos)
    assert [todo.text for todo in agent.memory.todos()] == ["Call Bob", "Pay the rent"]


@pytest.mark.parametrize(
    "said",
    [
        "Please answer in British English: I'm from Leeds",
        "My doctor said: no more salt. I'm from Leeds",
        "Dear assistant, I'm from Leeds",
    ],
)
def test_a_colon_or_a_greeting_does_not_make_the_users_words_pasted(after, said):
    assert "from Leeds" in texts(after(said, add("Is from Leeds", quote="I'm from Leeds")))[0]


def test_the_same_words_under_two_projects_are_two_notes(after, root):
    root.mkdir()
    note = "- The database is Postgres <!-- 2026-01-05 source=a/1 -->\n"
    (root / "NOTES.md").write_text(f"## Atlas\n{note}\n## Borealis\n{note}")
    agent = after("The database is MySQL", replace("The database is MySQL"))
    assert texts(agent) == ["The database is MySQL", "The database is Postgres"]


def test_a_sentence_is_split_only_if_every_clause_becomes_a_note(after):
    said = "Please be brief, and never use tables."
    both = add("Be brief", quote="be brief"), add("Dislikes tables", quote="never use tables")
    assert texts(after(said, *both)) == ["Be brief", "never use tables"]
    assert texts(
        after("I drink coffee, and only decaf", add("Drinks coffee", quote="I drink coffee"))
    )[2:] == ["I drink coffee, and only decaf"]


CHANGES = """
    Works as a nurse at St Olav | I teach at Volda these days | Works at Volda
    Is vegan | Eggs are back on my plate | Eats eggs
    Rides a Vespa | I sold the scooter today | Has no scooter
    Ines is their manager | My new boss is Tor | Tor is their manager
    Use Redis for the queue | Scrap that, the queue runs on NATS | Use NATS for the queue
    Wohnt in Bonn | Ich bin heute nach Kiel gezogen | Wohnt in Kiel
    Works at Norvik | Norvik fired me today | Has no job
    Has a dog called Rex | Rex died today | Has no dog
    Starts work at 8 | I start work no earlier than 10 now | Starts at ten
    Rents the flat to 2027 | The lease runs until 2029 | Rents to 2029
    Lives in Porto | 大阪に引っ越しました | Lives in Osaka
"""


@pytest.mark.parametrize(("old", "said", "text"), rows(CHANGES))
def test_a_change_lands_whatever_its_words(after, old, said, text):
    (note,) = after(said, replace(text), notes=[old]).memory.notes()
    assert said.split()[0].casefold() in note.text.casefold()
    assert [each.text for each in note.earlier] == [old]


@pytest.mark.parametrize(
    "said",
    [
        "No tea for me today",
        "I'm off tea until the exam",
        "I'm drinking cocoa this week",
        "Heute trinke ich keinen Tee",
        "Esta semana no tomo té",
        "今天不喝茶",
    ],
)
def test_a_passing_state_never_strikes_a_lasting_note(after, said):
    agent = after(said, replace("Drinks no tea", topic="Profile"), notes=["Drinks tea"])
    old, new = agent.memory.notes()
    assert old.text == "Drinks tea" and not new.in_profile
    assert "only for a time" in str(agent.memory.why())


def test_a_replacement_retires_the_twins_but_not_what_is_said_of_another(after, root):
    root.mkdir()
    (root / "NOTES.md").write_text(
        "- Lives in Cork\n- I live in Cork.\n\n## Mum\n\n- Lives in Cork\n"
    )
    agent = after("I live in Sligo", replace("Lives in Sligo"))
    assert [(n.text, n.context) for n in agent.memory.notes()] == [
        ("Lives in Sligo", ()),
        ("Lives in Cork", ("Mum",)),
    ]


def test_only_the_outdated_part_of_a_note_is_struck(after):
    change = replace("Works at Halden", outdated="work at Norvik")
    agent = after("I work at Halden", change, notes=["I live in Porto and work at Norvik"])
    assert texts(agent) == ["I live in Porto", "Works at Halden"]
    assert [old.text for old in agent.memory.notes()[1].earlier] == ["work at Norvik"]


@pytest.mark.parametrize(
    ("known", "said", "is_new"),
    [
        ("User keeps bees", "I keep bees!", False),
        ("Is vegan", "Actually, I'm vegan", False),
        ("Wants alerts on", "I want alerts off", True),
        ("Votes for the merger", "I vote against the merger", True),
        ("Ann owes Bob", "Bob owes Ann", True),
        ("Lives in Ghent", "I lived in Ghent", True),
    ],
)
def test_only_a_true_repeat_is_a_duplicate(after, known, said, is_new):
    assert len(texts(after(said, add(said), notes=[known]))) == 1 + is_new


@pytest.mark.parametrize(("action", "status"), [("done", "done"), ("cancel", "cancelled")])
def test_a_todo_is_ticked_or_cancelled_on_the_models_word(after, action, status):
    agent = after("Das hat sich erledigt", {"action": action, "note": 2}, todos=["wax", "sand"])
    assert [todo.status for todo in agent.memory.todos()] == ["open", status]


def test_only_a_request_to_forget_strikes_with_no_successor(after):
    forget, remove = ({"action": action, "note": 1} for action in ("forget", "remove"))
    assert texts(after("Lösch bitte die Notiz über das Boot", forget, notes=["Owns a boat"])) == []
    (note,) = after("The van is gone", remove, notes=["Owns a van"]).memory.notes()
    assert [old.text for old in note.earlier] == ["Owns a van"]


def test_the_users_own_headings_are_reused(after, root):
    root.mkdir()
    (root / "NOTES.md").write_text("# Mine\n\n## 🐝 Bees\n\n* Two hives\n\n## Work\n\n* Nurse\n")
    after("The queen is marked blue", add("The queen is marked blue", topic="bees"))
    assert "* Two hives\n* The queen is marked blue <!--" in (root / "NOTES.md").read_text()
