import pytest
from hypothesis import given, strategies as st
from rank_bm25 import BM25Okapi

from context_agent.recall.bm25 import K1, B, Ranker, idf
from context_agent.text.terms import terms


def test_a_single_text_is_found_with_a_positive_score():
    [(index, score)] = Ranker(["I keep bees"]).rank("bees")
    assert index == 0 and score > 0


def test_matches_come_best_first_and_alone():
    ranked = Ranker(["green tea", "coffee", "green tea from Uji"]).rank("tea from Uji")
    assert [index for index, _ in ranked] == [2, 0]


@pytest.mark.parametrize("texts", [[], [""], ["the", "of"], ["coffee"]])
@pytest.mark.parametrize("query", ["", "*", "tea OR", 'say "hi', "owner: mia"])
def test_nothing_to_find_is_no_error(texts, query):
    assert Ranker(texts).rank(query) == []


def test_a_shared_number_or_filler_is_no_match():
    ranker = Ranker([f"Sailing tip {n}: reef in good time" for n in range(200)])
    assert ranker.rank("what is 7 times 8") == []
    assert [index for index, _ in ranker.rank("7")] == [7]
    assert ranker.rank("tip 7")[0][0] == 7


phrases = st.lists(st.sampled_from(["tea", "milk", "garden", "gadren", "7", "the"]), max_size=3)
collections = st.lists(phrases.map(" ".join), max_size=6)


@given(collections, collections, phrases.map(" ".join))
def test_a_ranker_made_from_another_ranks_as_a_new_one(earlier, texts, query):
    similar = Ranker(earlier)
    assert Ranker(texts, similar).rank(query) == Ranker(texts).rank(query)
    assert similar.rank(query) == Ranker(earlier).rank(query)


def test_the_matches_are_scored_as_in_the_whole_collection():
    texts = ["green tea", "coffee with warm milk", "tea, more tea", "green tea", "water"]
    whole = BM25Okapi(list(map(terms, texts)), k1=K1, b=B)
    whole.idf = {"green": idf(2, 5), "tea": idf(3, 5)}
    scores = {n: score for n, score in enumerate(whole.get_scores(["green", "tea"])) if score}
    assert dict(Ranker(texts).rank("green tea")) == scores
