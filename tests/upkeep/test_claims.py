import pytest

from context_agent.upkeep.claims import claims, sentences


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "I see Dr. J. Voss, e.g. on Fridays. It helps!",
            ["I see Dr. J. Voss, e.g. on Fridays.", "It helps!"],
        ),
        ("I use v2.1\nand C++", ["I use v2.1", "and C++"]),
        ("我住在杭州。我养猫。", ["我住在杭州。", "我养猫。"]),
        ('It says "Stop. Go." twice', ['It says "Stop. Go." twice']),
        ("1. I ski\n2. I row", ["I ski", "I row"]),
        ("- Dr. Voss is my vet", ["Dr. Voss is my vet"]),
        ("About me:\n- I ski\n- I row\n\nBye", ["About me:\nI ski\nI row", "Bye"]),
        ("Before\n```py\nx = 1\n```\n> theirs\nAfter", ["Before", "After"]),
    ],
)
def test_a_message_is_cut_into_the_users_sentences(message, expected):
    assert sentences(message) == expected


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Thanks! I ski. Do you?", ["I ski."]),
        ("When I am tired I drink tea", ["When I am tired I drink tea"]),
        ("I'm vegan, so what can I cook?", ["I'm vegan"]),
        ("I'm vegan, any ideas?", ["I'm vegan"]),
        ("Should I move to Ghent, or to Porto?", []),
        ("List some trails, I have a bad knee", ["I have a bad knee"]),
        ("Always write dates in full", ["Always write dates in full"]),
        ("Imagine I own a boat", []),
    ],
)
def test_claims_are_what_is_stated(message, expected):
    assert claims(message) == expected
