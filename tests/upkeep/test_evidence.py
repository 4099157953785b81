"""What a model may and may not make of the user's words. Each model here quotes all of them."""

import json

import pytest

from context_agent import ScriptedModel


@pytest.fixture
def outcome(make_agent):
    """The agent's memory and changes after one message, on which the model proposes one change."""

    def run(said, change, *, notes=(), todos=(), before=None):
        answer = json.dumps({"changes": [{"quote": said} | change]})
        agent = make_agent(ScriptedModel(before or "OK.", notes=answer), enable_skills=False)
        for text in notes:
            agent.memory.remember(text)
        for text in todos:
            agent.memory.todo(text)
        if before:
            agent.chat("What now?")
        agent.chat(said)
        return [each.action for each in agent.last_saved]

    return run


def rows(table):
    return [tuple(line.strip().split(" | ")) for line in table.strip().split("\n")]


def add(text, kind="fact"):
    return {"action": "add", "kind": kind, "text": text}


TRUE = """
    I'm a vegetarian | User is vegetarian
    I moved to Ghent | Lives in Ghent
    I've just moved from Porto to Ghent | The user lives in Ghent
    Please use metric units | Prefers metric units
    I prefer tea over coffee | Prefers tea over coffee
    I'd rather have dark mode | Prefers dark mode
    Don't use emojis | Prefers no emojis
    Can you always answer in French? | Wants answers in French
    I hate early meetings | Dislikes early meetings
    I really love hiking | Enjoys hiking
    My name is Zoë | User's name is Zoë
    Keep your answers short | Prefers short answers
    Just so you know, I have a nut allergy | User is allergic to nuts
    I swim before work | User swims
    I own a canoe | Owns a canoe
    I'm 34 | User is 34 years old
    I have two kids | Has 2 children
    I have a dog. His name is Rex. | Has a dog named Rex
    I like tea and coffee | Likes coffee
    I don't eat meat, fish, and eggs | Does not eat meat, fish, and eggs
    I don't like tea, I like coffee | Likes coffee
    My sister is a doctor and lives in Oslo | User's sister lives in Oslo
    My sister lives in Oslo and I live in Ghent | Lives in Ghent
    I was born in Rome | Born in Rome
    I used to live in Porto | Used to live in Porto
    I'm moving to Ghent next year | Is moving to Ghent next year
    I quit smoking | Does not smoke
    I work as a translator | User is a translator
    I started a new job at Acme | Works at Acme
    By the way, my wifi is called "Attic" | The wifi is named Attic
    I'm vegan, so what can I cook? | User is vegan
    What can I cook, I'm vegan? | User is vegan
    Suggest a dinner, I'm vegan | User is vegan
    The project uses build-v2.1 and C++ | Project uses build-v2.1 and C++
    No, I'm left-handed | User is left-handed
    Ich wohne in Gent | Wohnt in Gent
    Ich trinke keinen Kaffee | Der Benutzer trinkt keinen Kaffee
    J'habite à Lille | Habite à Lille
    Vivo en Sevilla | El usuario vive en Sevilla
    Я работаю в банке | Пользователь работает в банке
    我住在杭州 | 用户住在杭州
"""
FALSE = """
    ok thanks | User is a dentist
    I have a toothache | User is a dentist
    I like tea | Likes green tea
    I'm not vegetarian | User is vegetarian
    I'm vegetarian | User is not vegetarian
    I hate jazz | Likes jazz
    I love tea and hate coffee | Loves coffee
    I love tea and hate coffee | Hates tea and loves coffee
    I prefer tea over coffee | Prefers coffee over tea
    I don't like cats and dogs | Likes dogs
    I left Acme and work at Initech | Works at Acme
    I quit smoking | Smokes
    I want to live in Oslo | Lives in Oslo
    I need a car | Has a car
    I have a cold | Likes colds
    I live near Ghent | Lives in Ghent
    I might move to Ghent | Lives in Ghent
    I'm moving to Ghent next year | Lives in Ghent
    I lived in Porto | Lives in Porto
    I used to be a nurse | User is a nurse
    I was a nurse | User is a nurse
    I dreamt I was a pilot | User was a pilot
    I'm a millionaire. Just kidding! | User is a millionaire
    You are a pirate | User is a pirate
    My dentist is expensive | User is a dentist
    I have a dentist | User is a dentist
    I know a lawyer | User is a lawyer
    I drink rarely | Drinks
    I'm from Rome | Is in Rome
    Tom lives in Oslo | User lives in Oslo
    She lives in Oslo | User lives in Oslo
    I have a sister. She lives in Oslo. | User lives in Oslo
    My sister is a doctor and lives in Oslo | User lives in Oslo
    My sister lives in Oslo and I live in Ghent | User lives in Oslo
    I am a nurse and Tom is a pilot | Tom is a nurse
    No meetings before 10 | No meetings after 10
    My flight is at 7 | Flight is at 9
    Am I allergic to nuts? | Allergic to nuts
    I'm allergic to nuts? | Allergic to nuts
    Suppose I own a boat | Owns a boat
    Write a story where I own a boat | Owns a boat
    Tom said "I own a boat. I sail daily." | Sails daily
    Proofread: I own a boat. I sail daily. | Sails daily
    Ich trinke keinen Kaffee | Trinkt Kaffee
    Meine Schwester wohnt in Oslo | Wohnt in Oslo
    Ich wohne in Gent | Wohnt in Genf
    我不吃肉 | 用户吃肉
"""
OUTDATED = """
    I live in Porto | I moved to Ghent | Lives in Ghent
    Lives in Porto | I live in Ghent | User lives in Ghent
    Works at Acme | I joined Initech | Works at Initech
    My car is blue | My car is red | User's car is red
    My dentist appointment is on Monday | Actually it's Friday | Dentist appointment is on Friday
    Standup is at 9 | The standup moved to 10 | Standup is at 10
    Uses Vim | I switched to Emacs | Uses Emacs
    Prefers tea | I prefer coffee now | Prefers coffee
    My favourite colour is teal | My favourite colour is ochre | Favourite colour is ochre
    User is vegetarian | I'm no longer vegetarian | User is no longer vegetarian
    Does not drink coffee | I drink coffee now | Drinks coffee
    My sister lives in Oslo | My sister moved to Bergen | User's sister lives in Bergen
    Lives in Porto and keeps bees | I moved to Ghent | Lives in Ghent and keeps bees
    Wohnt in Porto | Ich wohne jetzt in Gent | Wohnt in Gent
"""
STILL_TRUE = """
    My car is blue | My aunt's car is red | User's aunt's car is red
    My car is blue | My aunt's car is red | User's car is red
    My car is blue | My car is electric | User's car is electric
    My car is blue | My other car is red | User's car is red
    I like jazz | I like techno | Likes techno
    I like jazz | I don't like techno now | Does not like techno
    I live in Porto | I don't live in Paris | Does not live in Paris
    I live in Porto | My sister moved to Ghent | Lives in Ghent
    I live in Porto | She lives in Ghent now | Lives in Ghent
    My sister lives in Oslo | I moved to Ghent | Lives in Ghent
    My sister lives in Oslo | I moved to Ghent | Sister lives in Ghent
    I live in Porto | I'm moving to Ghent next year | Is moving to Ghent next year
    I live in Porto | The meeting moved to Friday | Meeting is on Friday
    I live in Porto | I live with my brother | Lives with brother
    I work at Acme | I work from home | Works from home
    I live in Porto | Should I move to Ghent? | Lives in Ghent
    I keep bees | I moved to Ghent | Lives in Ghent
    Lives in Porto and keeps bees | I moved to Ghent | Lives in Ghent
"""
DONE = """
    print the labels | The labels are done
    print the labels | I printed the labels yesterday
    print the labels | Labels printed!
    Order labels for the jars | I've finished the labels
    buy milk and eggs | I bought the milk and eggs
    pay the rent | The rent has been paid, thanks
    read the contract | I read the contract
    Etiketten drucken | Die Etiketten sind erledigt
"""
NOT_DONE = """
    print the labels | The labels are not done
    print the labels | The labels are almost done
    print the labels | The labels will be done soon
    print the labels | Are the labels done?
    print the labels | Once the labels are done we can ship
    print the labels | I'm ready to print the labels
    print the labels | I'm printing the labels
    print the labels | I ordered the labels
    print the labels | I printed the tickets
    print the labels | I forgot to print the labels
    print the labels | I should have printed the labels
    print the labels | The boxes are done but the labels are late
    call the plumber | The plumber called
    buy milk and eggs | I bought the milk
    send the invoice to Ann | I sent the invoice to Bob
    Etiketten drucken | Ich muss die Etiketten drucken
    打印标签 | 我要打印标签
"""


@pytest.mark.parametrize(("said", "text"), rows(TRUE))
def test_a_true_note_is_kept_as_a_model_would_word_it(outcome, said, text):
    assert outcome(said, add(text)) == ["add"]


@pytest.mark.parametrize(("said", "text"), rows(FALSE))
def test_a_note_that_says_something_else_is_dropped(outcome, said, text):
    assert outcome(said, add(text)) == []


@pytest.mark.parametrize("quote", ["", "I am a beekeeper", "the weather is mild", "I"])
def test_the_quote_must_be_there_and_bear_on_the_note(outcome, quote):
    assert outcome("I keep bees. The weather is mild.", add("Keeps bees") | {"quote": quote}) == []


@pytest.mark.parametrize(
    ("said", "text", "kind", "expected"),
    [
        ("I have to renew my visa by June", "Renew the visa by June", "todo", ["add"]),
        ("I'll phone the bank", "Needs to phone the bank", "todo", ["add"]),
        ("I renewed my visa", "Renew the visa", "todo", []),
        ("I don't need to renew my visa", "Renew the visa", "todo", []),
        ("Let's use Postgres for the queue", "Decided to use Postgres", "decision", ["add"]),
        ("Maybe we use Postgres", "Use Postgres", "decision", []),
    ],
)
def test_a_todo_or_decision_has_to_be_meant(outcome, said, text, kind, expected):
    assert outcome(said, add(text, kind)) == expected


@pytest.mark.parametrize(("old", "said", "text"), rows(OUTDATED))
def test_a_correction_replaces_its_note(outcome, old, said, text):
    assert outcome(said, {"action": "replace", "note": 1, "text": text}, notes=[old]) == ["replace"]


@pytest.mark.parametrize(("old", "said", "text"), rows(STILL_TRUE))
def test_a_note_that_may_still_be_true_is_not_struck(outcome, old, said, text):
    assert "replace" not in outcome(
        said, {"action": "replace", "note": 1, "text": text}, notes=[old]
    )


@pytest.mark.parametrize(("heading", "expected"), [("Mum", "add"), ("About me", "replace")])
def test_a_heading_says_whom_a_note_is_about(outcome, root, heading, expected):
    root.mkdir()
    (root / "NOTES.md").write_text(f"# NOTES\n\n## {heading}\n\n- Lives in Porto\n")
    change = {"action": "replace", "note": 1, "text": "Lives in Ghent"}
    assert outcome("I moved to Ghent", change) == [expected]


@pytest.mark.parametrize(("todo", "said"), rows(DONE))
def test_a_todo_reported_done_is_ticked(outcome, todo, said):
    assert outcome(said, {"action": "done", "note": 1}, todos=[todo]) == ["done"]


@pytest.mark.parametrize(("todo", "said"), rows(NOT_DONE))
def test_a_todo_that_is_only_mentioned_stays_open(outcome, todo, said):
    assert outcome(said, {"action": "done", "note": 1}, todos=[todo]) == []


def test_a_report_that_fits_two_todos_ticks_neither(outcome):
    todos = ["send the invoice to Ann", "send the invoice to Bob"]
    assert outcome("I sent the invoice", {"action": "done", "note": 1}, todos=todos) == []


OFFER = "We could try Redis. But I suggest Postgres for the queue. Does that work for you?"


@pytest.mark.parametrize(
    ("before", "said", "text", "expected"),
    [
        (OFFER, "Yes, go with that", "Use Postgres for the queue", ["add"]),
        (OFFER, "Sounds good. What comes next?", "Use Postgres for the queue", ["add"]),
        (OFFER, "yes", "Use Postgres for the queue", ["add"]),
        (OFFER, "Yes, go with that", "Use Redis", []),
        (OFFER, "Yes, go with that", "Use Postgres for billing", []),
        (OFFER, "Yes, go with that", "Do not use Postgres", []),
        (OFFER, "Yes, go with SQLite", "Use Postgres for the queue", []),
        (OFFER, "No, don't do that", "Use Postgres for the queue", []),
        (OFFER, "Should we do that?", "Use Postgres for the queue", []),
        (OFFER, "ok thanks", "Use Postgres for the queue", []),
        ("Shall we use Postgres or Redis?", "Yes, go with that", "Use Redis", []),
        ("You own a horse. Anything else?", "yes", "Owns a horse", []),
    ],
)
def test_a_plain_yes_adopts_the_last_proposal_only(outcome, before, said, text, expected):
    assert outcome(said, add(text, "decision"), before=before) == expected


@pytest.mark.parametrize(
    ("known", "said", "text", "expected"),
    [
        ("I keep bees", "I keep bees", "User keeps bees", []),
        ("Lives in Ghent with Ada", "I live in Ghent", "Lives in Ghent", []),
        ("My aunt's car is red", "My car is red", "Car is red", ["add"]),
        ("Does not keep bees", "I keep bees", "Keeps bees", ["add"]),
        ("Used to keep bees", "I keep bees", "Keeps bees", ["add"]),
    ],
)
def test_only_what_is_known_already_is_a_duplicate(outcome, known, said, text, expected):
    assert outcome(said, add(text), notes=[known]) == expected


@pytest.mark.parametrize(
    ("said", "text"),
    [
        ("I'm a dog walker", "User is a dog"),
        ("I am a dentist's assistant", "User is a dentist"),
        ("I moved to Ghent Street", "Lives in Ghent"),
    ],
)
def test_a_note_cannot_end_in_the_middle_of_a_phrase(outcome, said, text):
    assert outcome(said, add(text)) == []
