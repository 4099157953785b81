from hypothesis import given, strategies as st

from context_agent.recall.passages import PASSAGE_CHARS, best_passage, cut, lead_ins

TEXTS = st.lists(st.sampled_from(["tea. ", "word ", "\n", "x" * 300, "。", " "]), max_size=99).map(
    "".join
)


def test_the_passage_with_most_of_the_query_is_chosen():
    text = (
        "Tea tea tea tea. " + "Filler goes here. " * 50 + "Green tea is in the tin. " + "On. " * 50
    )
    passage = best_passage(text, "green tea", 60)
    assert passage.startswith("…Green tea is in the tin.") and passage.endswith("…")


def test_without_a_match_the_start_is_shown():
    assert best_passage("One. Two. Three. Four.", "tea", 12) == "One. Two.…"


@given(TEXTS, st.integers(0, 700))
def test_a_passage_is_never_too_long(text, length):
    assert len(best_passage(text, "tea", length)) <= length


def test_text_without_spaces_is_cut_between_its_words():
    text = '"somekey":"somevalue",' * 500
    assert not any(text[end - 1].isalpha() for _, end in cut(text))


@given(TEXTS)
def test_cutting_loses_nothing_and_bounds_each_passage(text):
    parts = [text[start:end] for start, end in cut(text)]
    assert "".join(parts) == text
    assert max(map(len, parts)) <= 3 * PASSAGE_CHARS


def test_a_list_is_cut_between_its_items():
    item = (
        "{}. **Step.** Sand the frame. Then oil it.\n   - Use a cloth. Let it dry.\n\n   Repeat.\n"
    )
    text = "".join(map(item.format, range(1, 40)))
    parts = [text[start:end] for start, end in cut(text)]
    assert len(parts) > 5
    assert all(part[0].isdigit() and part.endswith("Repeat.\n") for part in parts)


def test_an_item_that_wraps_without_an_indent_stays_whole_and_keeps_its_lead_in():
    item = "{}. Bring a coat that is long enough, and\nwax it well so that\nit keeps you dry.\n"
    text = "Never forget these:\n" + "".join(map(item.format, range(1, 40)))
    parts = [text[start:end] for start, end in cut(text)]
    assert len(parts) > 5 and all(part.endswith("dry.\n") for part in parts)
    assert set(list(lead_ins(parts))[1:]) == {"…Never forget these: "}


def test_a_line_that_introduces_the_next_list_is_no_part_of_an_item():
    assert list(lead_ins(["Safe:\n- rice\nToxic:\n- grapes\n", "- raisins"]))[1] == "…Toxic: "
