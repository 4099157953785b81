import pytest

from context_agent.recall.bm25 import Ranker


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
