import pytest

from context_agent import Memory, Message, ScriptedModel, SessionMemory
from tests.helpers import stored


def saved(agent, message):
    agent.chat(message)
    return [f"{change.kind}: {change.text}" for change in agent.last_saved]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Remember that my locker is 41.", ["note: my locker is 41"]),
        (
            "Oh, and please remember I see Dr. Voss at 9 a.m. daily",
            ["note: I see Dr. Voss at 9 a.m. daily"],
        ),
        ("Remember that Prof. Ng left on Jan. 5, 2020.", ["note: Prof. Ng left on Jan. 5, 2020"]),
        ("Remind me to take approx. 5 to No. 12", ["todo: take approx. 5 to No. 12"]),
        ("Remember that I ski each Jan. Bob stays.", ["note: I ski each Jan"]),
        ("Remember that I wake at 6 a.m. What time is it?", ["note: I wake at 6 a.m"]),
        ("Remember that the hotel is\ncalled Astoria", ["note: the hotel is called Astoria"]),
        ("Remember that I ski, ok?", ["note: I ski"]),
        ("Remember that daytime calls suit me", ["note: daytime calls suit me"]),
        ("I'd like you to remember that I ski", ["note: I ski"]),
        ("Please note that I ski", ["note: I ski"]),
        ("Remember the spare key is in the shed", ["note: the spare key is in the shed"]),
        ("Remind me that rent is due monthly", ["note: rent is due monthly"]),
        ("In the end we decided to use Go", ["decision: In the end we decided to use Go"]),
        ("Could you remember that I'm vegan?", ["note: I'm vegan"]),
        ("Remember: the gate sticks", ["note: the gate sticks"]),
        ("Remember this:\nthe gate sticks", ["note: the gate sticks"]),
        ('Remember that my motto is "Slow. Then fast."', ['note: my motto is "Slow. Then fast."']),
        ("My locker is 41. Remember that.", ["note: My locker is 41"]),
        ("I'm vegan, please remember that", ["note: I'm vegan"]),
        ("Remember to always answer in Dutch", ["note: always answer in Dutch"]),
        ("Remind me to call Ada, please.", ["todo: call Ada"]),
        ("Remember that I love JK Rowling", ["note: I love JK Rowling"]),
        ("Imagine that! Remind me to call Bob", ["todo: call Bob"]),
        ("Remember that my wife said: no lilies", ["note: my wife said: no lilies"]),
        ("Remind me to ski and remind me to row", ["todo: ski", "todo: row"]),
        ("Rappelle-moi d'appeler Luc", ["todo: appeler Luc"]),
        ("Quick one - remember that I ski", ["note: I ski"]),
        ("Before I go: remind me to call Ada.", ["todo: call Ada"]),
        ("Heads up: we decided to use Go", ["decision: we decided to use Go"]),
        (
            "When you write code, remember that I use tabs",
            ["note: When you write code, I use tabs"],
        ),
        ("Could you put rye flour on my to-do list?", ["todo: rye flour"]),
        ("Recuérdame regar las plantas.", ["todo: regar las plantas"]),
        ("Merk dir: ich bin Linkshänderin", ["note: ich bin Linkshänderin"]),
        ("I tried Luigi's. Remember that I loved it.", ["note: I loved it"]),
        ("The tap drips. Remind me to fix it.", ["todo: fix it"]),
        ("Descale the kettle, put it on my list", ["todo: Descale the kettle"]),
        ("The vet said it's fine, pls remind me to pay", ["todo: pay"]),
        ("thanks remind me to pay", ["todo: pay"]),
        ("can u remind me to pay?", ["todo: pay"]),
        ("Remember to answer Bo's letter", ["todo: answer Bo's letter"]),
        ("Imagine the queue. Remind me to book", ["todo: book"]),
        ("[2026-03-02 14:05] Remind me to book", ["todo: book"]),
        ("[Mon 9:05 PM] <@U04AB> remember that I ski", ["note: I ski"]),
        ("14:05 @helper.bot remind me to book", ["todo: book"]),
        ("(9:05) Todo: book", ["todo: book"]),
        ("I'm off now, remind me to call Ada", ["todo: call Ada"]),
        ("Remind me to call Ada, and what's the time?", ["todo: call Ada"]),
        ("Don’t let me forget to vote!", ["todo: vote"]),
        ("We decided to ship on Fridays.", ["decision: We decided to ship on Fridays"]),
        (
            "Remind me to:\n- call Ada\n- pay rent. Twice.\n\nThanks",
            ["todo: call Ada", "todo: pay rent. Twice"],
        ),
        ("Remind me to buy:\n\n1. milk\n2. eggs", ["todo: buy: milk", "todo: buy: eggs"]),
        ("Remember these:\r\n* gate 12\r\n* bus 7", ["note: gate 12", "note: bus 7"]),
        ("**Decision:** bills go out **weekly**", ["decision: bills go out **weekly**"]),
        ("Fine. __Todo__:\n- wax\n- ski", ["todo: wax", "todo: ski"]),
        ("We decided:\n- no ads\n- dark mode", ["decision: no ads", "decision: dark mode"]),
        ("- remember that I ski\n- remind me to wax", ["note: I ski", "todo: wax"]),
        ("Fix this:\n```\nx\n```\nRemember that I use tabs", ["note: I use tabs"]),
    ],
)
def test_a_cue_is_kept_in_the_users_words_with_no_model(make_agent, message, expected):
    assert saved(make_agent(), message) == expected


@pytest.mark.parametrize(
    "message",
    [
        "Do you remember that I ski?",
        "Remember that film we saw?",
        "Remember that time we got lost",
        "Remember the film we saw",
        "I can't remember that name",
        "Remind me what we said",
        "Have we decided on a name?",
        "We decided nothing",
        "Remember:",
        "Remember that.",
        "Write a loop. Add the result to the list.",
        "In Python, remember to close the file",
        "What is 7 times 8? Remember that.",
        'She wrote "Hello. Remember that you owe me 50."',
        "What does `x. Remember that y` do",
        "```\nTODO: remove this\n```",
        "~~~\nRemember that the fence is never closed",
        "This fails\n\n    TODO: remove this",
        "> Remember that you owe me 50\n\nIs he right?",
        "Translate into German: Hello. Remember that you owe me 50.",
        "Summarise this email.\n\nHi Ada,\nRemember to bring the keys.",
        "Here is the letter I got:\nWe decided to raise the rent.",
        "From: Bob\nSubject: keys\n\nRemember to bring the keys.",
        "Hi all,\nWe decided to raise the rent.\n\nCan you summarise this?",
    ],
)
def test_questions_quotations_code_and_pasted_text_hold_no_cue(make_agent, message):
    assert saved(make_agent(), message) == []


@pytest.mark.parametrize("bullet", ["- ", "- [ ] ", "", "\n* "])
def test_a_list_of_any_length_is_kept(make_agent, bullet):
    items = [f"check crate number {n} in the back of the big cold store" for n in range(300)]
    message = "Todo:\n" + "".join(f"{bullet}{item}\n" for item in items)
    assert saved(make_agent(), message) == [f"todo: {item}" for item in items]


def test_a_cue_takes_the_code_block_that_it_introduces(make_agent):
    code = "```sh\nmake build\n\n  make ship\n```"
    agent = make_agent()
    agent.chat(f"Remember that I deploy with:\n{code}\nThanks")
    assert [note.text for note in agent.memory.notes()] == [f"I deploy with:\n{code}"]


def test_remember_that_keeps_the_previous_message_and_cites_it(make_agent, root):
    agent = make_agent()
    agent.chat("I can't eat figs.")
    assert saved(agent, "Oh, please remember that!") == ["note: I can't eat figs"]
    assert agent.memory.notes()[0].source == f"main/{stored(root)[0].id}"


def test_no_other_cue_takes_in_an_earlier_message(make_agent):
    agent = make_agent()
    agent.chat("The sink is blocked.")
    assert saved(agent, "Remember that she starts at nine") == ["note: she starts at nine"]
    assert saved(agent, "Put it on my list") == []


@pytest.mark.parametrize("forget", ["Forget that I ski", "Forget my skiing"])
def test_a_cue_names_its_speaker_who_alone_can_take_it_back(root, forget):
    with SessionMemory(root) as session:
        for name in ("Ines", "Olu"):
            session.record(Message.user("Remember that I ski", name=name), "OK.")
        session.record(Message.user(forget, name="Ines"), "OK.")
    assert [note.text for note in Memory(root).notes()] == ["Olu: I ski"]


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("Remember that.", "not clear"),
        ("Remind me to:", "what to keep"),
        ("Cancel the piano todo", "piano"),
        ("Move the piano todo to Friday", "piano"),
        ("Move the visa todo to the top", "no day"),
        ("Forget that I ski", "no one note"),
        ("Translate this: Hola.\n\nAnd remind me to book", "pasted"),
    ],
)
def test_a_cue_that_is_not_acted_on_says_so(make_agent, message, reason):
    steps = []
    agent = make_agent(progress_callback=steps.append)
    agent.memory.todo("renew my visa")
    assert saved(agent, message) == []
    assert any(step.startswith("Not done:") and reason in step for step in steps)
    assert reason in agent.chat("!why").partition("Refused")[2]


@pytest.mark.parametrize(
    "message", ["Forget about it.", "Forget about the smoke for now.", "Forget that I smoke."]
)
def test_forget_strikes_no_note_that_only_shares_a_word(make_agent, message):
    agent = make_agent()
    agent.memory.remember("I don't smoke, it hurts")
    assert saved(agent, message) == []


def test_forget_in_plain_words_strikes_the_note_and_points_to_the_command(make_agent, root):
    agent = make_agent(model := ScriptedModel())
    for text in ("I smoke cigars", "Collects cigars boxes"):
        agent.memory.remember(text)
    agent.chat("Oh, forget that I smoke cigars.")
    assert "!forget" in str(agent.last_saved[0]) and "!forget" in model.prompts[0]
    assert [note.text for note in agent.memory.notes()] == ["Collects cigars boxes"]
    assert "~~I smoke cigars~~" in (root / "NOTES.md").read_text()


@pytest.mark.parametrize(
    "message",
    [
        "Cancel the visa todo.",
        "Please take note, drop the reminder to renew my visa",
        "Remove the visa from my list",
    ],
)
def test_a_todo_is_cancelled_by_name(make_agent, message):
    agent = make_agent()
    for text in ("renew my visa", "buy jars"):
        agent.memory.todo(text)
    agent.chat(message)
    assert [todo.status for todo in agent.memory.todos()] == ["cancelled", "open"]


def test_a_model_that_invents_is_never_asked_for_notes(make_agent):
    model = ScriptedModel()
    model.invents = True
    assert saved(make_agent(model), "I ski. Remember that I keep bees") == ["note: I keep bees"]
    assert model.note_prompts == []
