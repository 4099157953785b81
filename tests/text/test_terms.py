from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, strategies as st

from context_agent.caches import clear_text_caches
from context_agent.text.terms import LONGEST_TERM, terms


@pytest.mark.parametrize(
    ("one", "other"), [("C++", "C#"), ("C++", "C"), ("2.1", "21"), ("काल", "कुल"), ("мой", "мои")]
)
def test_different_words_stay_apart(one, other):
    assert terms(one) != terms(other)


def test_stop_words_give_no_terms():
    assert terms("What didn't you do with it? I'm... 的 и في") == []


@given(st.text(st.characters()) | st.text("aB1_-.'’+#\u0301\u0e31牙 "))
def test_any_text_gives_terms_that_can_be_stored(text):
    assert all(term.encode() for term in terms(text))


@pytest.mark.parametrize("unit", ["a", "a-", "a'", "aB", "_", "\u0301\u0323", "牙", "1."])
def test_a_huge_word_gives_only_short_terms(unit):
    assert max(map(len, terms("x" + unit * 30_000))) <= LONGEST_TERM


def test_threads_get_the_same_terms():
    texts = [f"running{n}ly книгами{n} deliveries" for n in range(400)]
    expected = list(map(terms, texts))
    clear_text_caches()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(terms, texts)) == expected
