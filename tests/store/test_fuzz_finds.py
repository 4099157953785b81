"""Inputs on which a target of `benchmarks/fuzz.py` once failed."""

import pytest

from benchmarks import fuzz


@pytest.mark.parametrize(
    ("target", "data"),
    [
        (fuzz.encodings, b"a\xad\xc3"),  # a guess that turned sure took our UTF-8 for its own
        (fuzz.encodings, b"\xff\xfe\xff\n\xff\r\xfe\xd9\n"),  # UTF-16 torn within a surrogate pair
        (fuzz.notes, b"## [ ] |"),  # a todo in a heading
        (fuzz.notes, b"[ ] ===\n---\n"),
        (fuzz.notes, b"=======\n<!----># ? "),  # moving a comment bared a heading
        (fuzz.notes, b"a\n<!---->---\ntitle: "),
        (fuzz.notes, b"|===\n|-|-|\na"),  # striking made a table of what was none
        (fuzz.notes, b"\xff|-|-|\n|-|-|\n"),  # a no-break space before a table
        (fuzz.notes, b"> |-|-|\n|-|-|\na"),
        (fuzz.notes, b"a\n* \n|-|-|\n"),
        (fuzz.notes, b"|a|b|\n|-|-|\n\x1d+ |c|d|\n"),
        (fuzz.notes, b"|a|b|\n|-|-|\n\x1d- - - \n"),  # a row of nothing but bullets
        (fuzz.notes, b"|[ ] a|\n|-|\n|b|\n"),  # a column's name made a todo of every row
        (fuzz.notes, b"* ## ## ## "),  # a heading of nothing but its own marks
        (fuzz.notes, b"~~[ ] ~~[ ] a"),  # a struck checkbox before the real one
        (fuzz.notes, b"\x01<!--\\> "),  # words that look like our own escapes
    ],
)
def test_what_fuzzing_found_stays_mended(target, data):
    target(data)
