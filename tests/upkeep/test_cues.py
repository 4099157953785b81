import pytest

from context_agent import ScriptedModel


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
        ("Remember that Prof. Ng is away until Jan. 5.", ["note: Prof. Ng is away until Jan. 5"]),
        ("Remind me to take approx. 5 to No. 12", ["todo: take approx. 5 to No. 12"]),
        ("Remember that I leave in Jan. Bob stays.", ["note: I leave in Jan"]),
        ("Remember that I wake at 6 a.m. What time is it?", ["note: I wake at 6 a.m"]),
        ("Remember that the hotel is\ncalled Astoria", ["note: the hotel is called Astoria"]),
        ("Remember that I ski, ok?", ["note: I ski"]),
        ("Remember that daytime calls suit me", ["note: daytime calls suit me"]),
        ("I'd like you to remember that I ski", ["note: I ski"]),
        ("Please note that I ski", ["note: I ski"]),
        ("Remember the spare key is in the shed", ["note: the spare key is in the shed"]),
        ("Remind me that rent is due on the 1st", ["note: rent is due on the 1st"]),
        ("Today we decided to use Go", ["decision: Today we decided to use Go"]),
        ("Could you remember that I'm vegan?", ["note: I'm vegan"]),
        ("Remember: the gate sticks", ["note: the gate sticks"]),
        ("Remember this:\nthe gate sticks", ["note: the gate sticks"]),
        ('Remember that my motto is "Slow. Then fast."', ['note: my motto is "Slow. Then fast."']),
        ("My locker is 41. Remember that.", ["note: My locker is 41"]),
        ("I'm vegan, please remember that", ["note: I'm vegan"]),
        ("Remember to always answer in Dutch", ["note: always answer in Dutch"]),
        ("Remind me to call Ada, please.", ["todo: call Ada"]),
        ("Remind me tomorrow to call Ada", ["todo: call Ada tomorrow"]),
        ("I'm off now, remind me to call Ada", ["todo: call Ada"]),
        ("Remind me to call Ada, and what's the time?", ["todo: call Ada"]),
        ("Don’t let me forget to vote!", ["todo: vote"]),
        ("We decided to ship on Friday.", ["decision: We decided to ship on Friday"]),
        (
            "Remind me to:\n- call Ada\n- pay rent. Twice.\n\nThanks",
            ["todo: call Ada", "todo: pay rent. Twice"],
        ),
        ("Remind me to buy:\n\n1. milk\n2. eggs", ["todo: buy: milk", "todo: buy: eggs"]),
        ("Remember these:\r\n* gate 12\r\n* bus 7", ["note: gate 12", "note: bus 7"]),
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


def test_a_cue_alone_costs_no_call(make_agent):
    agent = make_agent(model := ScriptedModel())
    assert saved(agent, "Remember that I keep bees") == ["note: I keep bees"]
    assert saved(agent, "Remind me to buy jars") == ["todo: buy jars"]
    assert model.note_prompts == []


def test_a_model_that_invents_is_never_asked_for_notes(make_agent):
    model = ScriptedModel()
    model.invents = True
    assert saved(make_agent(model), "I ski. Remember that I keep bees") == ["note: I keep bees"]
    assert model.note_prompts == []
