import io
import sys

import pyte
import pytest
from rich.console import Console

from context_agent.cli.markdown import render, split_finished
from context_agent.cli.screen import Screen

REPLY = """Steps
=====

1. First, a line that is long enough to be wrapped by a narrow terminal.

2. Second
   - 杭州

```python
def f():

    return 1
```

| a | b |
|---|---|
| 1 | a wider cell |

> Done.
"""


def make_console(**options):
    return Console(file=io.StringIO(), force_terminal=True, width=40, height=6, **options)


def seen(console):
    screen = pyte.Screen(40, 100)
    pyte.Stream(screen).feed(console.file.getvalue().replace("\n", "\r\n"))
    return "\n".join(line.rstrip() for line in screen.display).rstrip()


def test_a_reply_looks_the_same_however_it_was_cut_into_pieces():
    whole, bits = make_console(), make_console()
    whole.file.write("\n".join(render(REPLY, whole)))
    screen = Screen(bits)
    with screen.busy("Asking"), screen._drawing:
        for character in REPLY:
            screen.add(character)
            screen.draw()
    assert seen(bits) == seen(whole)
    assert "a wider cell" in seen(bits)


def test_a_frame_leaves_unchanged_lines_alone():
    screen = Screen(console := make_console())
    with screen.busy("Asking"), screen._drawing:
        for piece in "- first\n- sec", "ond", "\n- third":
            screen.add(piece)
            screen.draw()
    assert console.file.getvalue().count("first") == 1


def test_the_spinner_shows_the_step_and_gives_way_to_stderr(capsys):
    screen = Screen(console := make_console())
    with screen.busy("Starting"), screen._drawing:
        screen.step("Indexing memory 40%")
        screen.draw()
        assert seen(console).endswith(" Indexing memory 40%")
        print("Downloading", file=sys.stderr)
        screen.draw()
        assert seen(console) == ""
    assert capsys.readouterr().err == "Downloading\n"


def test_half_a_line_finishes_no_block():
    assert split_finished("1. one\n\n2") == ("", "1. one\n\n2")
    assert split_finished("one\n\ntwo\nthr") == ("one\n", "two\nthr")


@pytest.mark.parametrize(
    "text",
    [
        "&#27;[2J &#x9b;2J &#7; &#13; &#x202e;",
        "[x](http://a.test/&#27;]0;title&#7;)",
        "<http://a.test/%1b%5b2J%07>",
        "![&#13;](a.png)",
        "| &#13; |\n|---|\n| &#x202e; |",
    ],
)
def test_markdown_cannot_produce_a_control_character(text):
    lines = render(text, make_console(color_system=None))
    assert lines
    assert all(line.isprintable() for line in lines)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("A List<String> or <b>so</b>", "A List<String> or <b>so</b>"),
        ("<!-- aside -->", "<!-- aside -->"),
        ("[red]x[/red] [/] :smile:", "[red]x[/red] [/] :smile:"),
        ("[bank](http://other.test)", "bank (http://other.test)"),
        ("[1]: http://a.test", "[1]: http://a.test"),
        ("roses\nviolets", "roses\nviolets"),
    ],
)
def test_nothing_that_the_model_wrote_is_hidden(text, shown):
    assert "\n".join(render(text, make_console(color_system=None))) == shown
