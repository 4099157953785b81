from hypothesis import given, strategies as st

from context_agent.store.formats.merge import merge


@st.composite
def three_texts(draw):
    """A text, and two edits of it that each drop lines and add lines of their own."""
    base = [f"line {n}\n" if draw(st.booleans()) else "\n" for n in range(draw(st.integers(0, 8)))]

    def edited(who):
        lines = [line for line in base if draw(st.integers(0, 3))]
        for n in range(draw(st.integers(0, 4))):
            lines.insert(draw(st.integers(0, len(lines))), f"{who} {n}\n")
        return "".join(lines)

    return "".join(base), edited("ours"), edited("theirs")


def worded(text):
    return [line for line in text.split("\n") if line]


@given(three_texts())
def test_both_sides_changes_are_made_once_however_often_it_is_repeated(texts):
    base, ours, theirs = (set(worded(text)) for text in texts)
    merged = merge(*texts)
    assert sorted(worded(merged)) == sorted((ours & theirs) | ((ours | theirs) - base))
    assert worded(merge(texts[0], texts[1], merged)) == worded(merged)


def test_a_line_that_both_changed_stays_in_both_versions():
    assert merge("a\nb\nc\n", "a\nours\nc\n", "a\ntheirs\nc") == "a\nours\ntheirs\nc\n"


def test_a_line_that_they_moved_still_goes():
    assert merge("a\nb\nc\nd\n", "a\nb\nc\n", "d\na\nb\nc\n") == "a\nb\nc\n"


def test_two_code_blocks_keep_their_fences():
    ours, theirs = "```\nls\n```\n", "```\npwd\n```\n"
    assert merge("", ours, theirs) == ours + theirs
