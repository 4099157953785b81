import pytest

from context_agent.text.follow_ups import Sign, is_follow_up


@pytest.mark.parametrize(
    ("text", "signs"),
    [
        ("Who wrote it?", {Sign.PRONOUN}),
        ("Did you like them?", {Sign.PRONOUN}),
        ("Und in Gent?", {Sign.FRAGMENT}),
        ("Skip step 3", {Sign.SELECTION}),
        ("Yes please", {Sign.REPLY}),
        ("Is there a train to Ghent?", set()),
    ],
)
def test_the_signs_of_a_follow_up(text, signs):
    assert {sign for sign in Sign if is_follow_up(text, sign)} == signs
