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
        (fuzz.notes, b"\x01<!--\\> "),  # words that look like our own escapes
    ],
)
def test_what_fuzzing_found_stays_mended(target, data):
    target(data)
