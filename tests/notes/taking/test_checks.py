import unicodedata
from datetime import date

import pytest

from context_agent.notes.taking.checks import Evidence, find_quote

DAY = date(2026, 3, 2)


@pytest.mark.parametrize(
    ("quote", "message", "found"),
    [
        ("She's off dairy.", "btw shes OFF dairy now", "shes OFF dairy"),
        ("my van … is red", "Well, my van, the old one, is red!", "my van, the old one, is red"),
        ("I ski", "I ski. Yes, i ski!", "i ski"),
        ("住在杭州", "我住在杭州。", "住在杭州"),
        ("コーヒー", "毎朝コーヒーを飲む", "コーヒー"),
        ("vivo en León", unicodedata.normalize("NFD", "Vivo en León"), "Vivo en Leo\u0301n"),
        ("I use `uv`", "I use `uv` here", "I use `uv"),
        ("I row", "```\nI ski\n```\n> I swim\nI row", "I row"),
        ("I row", "About me:\n\n    - I row", "I row"),
        ("👍", "👍", "👍"),
    ],
)
def test_a_quote_is_found_however_it_is_cased_and_punctuated(quote, message, found):
    assert message[slice(*find_quote(quote, message))] == found


@pytest.mark.parametrize(
    ("quote", "message"),
    [
        ("I ski", "I skip breakfast"),
        ("", "I ski"),
        ("…", "I ski"),
        ("is red … my van", "my van is red"),
        ("I ski", "Look:\n```\nI ski\n```"),
        ("I ski", "Look:\n~~~\nI ski"),
        ("I ski", "> I ski\n\nDoes he?"),
        ("I ski", "Look:\n\n    I ski"),
    ],
)
def test_other_words_code_and_block_quotes_hold_no_quote(quote, message):
    assert find_quote(quote, message) is None


@pytest.mark.parametrize(
    ("note", "said"),
    [
        ("Takes 20 mg", "im on 20mg, i take it at night"),
        ("Rent is 1,250", "rent is 1250"),
        ("Is asthmatic", "im asthmatc"),
        ("Rent is 1250", "rent is 1 250"),
        ("Walks 2.5 km", "i walk 2,5 km"),
        ("Train is at 09:15", "train at 9:15"),
        ("Room is 12", "room ١٢"),
        ("Uses lanes 3 and 5", "lanes 3,4,5"),
        ("Sold the van on 2026-03-01", "sold the van yesterday"),
        ("Sold the van on 1 March 2026", "sold the van yesterday"),
        ("Keeps several beehives", "i keep them"),
    ],
)
def test_a_note_that_rests_on_the_evidence_passes(note, said):
    assert Evidence([said], DAY).fault(note) is None


@pytest.mark.parametrize(
    ("note", "said", "fault"),
    [
        ("Takes 25 mg", "i take 2.5 mg", "number 25"),
        ("Takes 5 mg", "i take 2.5 mg", "number 5"),
        ("Takes 2.5 mg", "i take 25 mg", "number 2.5"),
        ("Takes 75 mg", "i take 175 mg", "number 75"),
        ("Takes 1125 mg", "i take 1.125 mg", "number 1125"),
        ("Takes 1.250 mg", "i take 1,250 mg", "number 1.250"),
        ("Takes 125 mg", "i take 0.125 mg", "number 125"),
        ("Door code is 451", "door code is 0451", "number 451"),
        ("Rent is 250", "rent is 1,250,000", "number 250"),
        ("Bike lock code is 2026", "bike lock code is 2062", "number 2026"),
        ("Was born in 1990", "i was born in leap year", "number 1990"),
        ("Owes Mallory a large sum", "the sum is wrong", "a third"),
    ],
)
def test_a_number_or_a_fact_from_nowhere_fails(note, said, fault):
    assert fault in Evidence([said], DAY).fault(note)
