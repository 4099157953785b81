"""What the chat draws: text that stays, and below it the reply's open block and a spinner.

Only that lower part is ever redrawn. It is kept shorter than the terminal, so it cannot smear, and
only lines that changed are written, so it does not flicker as rich's `Live`, which erases all of
them for each frame, would. Other threads only leave steps and notices here.
"""

import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from itertools import cycle, takewhile
from typing import Any, TextIO, cast

from rich.console import Console
from rich.text import Text

from context_agent.cli.markdown import render, split_finished, styled
from context_agent.runtime.progress import SavedNotice
from context_agent.text.display import printable, snippet

_FRAME_SECONDS = 0.08
_UP, _ERASE_LINE, _ERASE_BELOW = "\x1b[A", "\x1b[2K", "\x1b[J"


class Screen:
    """Draws the chat in a terminal."""

    def __init__(self, console: Console | None = None) -> None:
        self._console = console or Console()
        self._frames = cycle("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏" if self._console.encoding == "utf-8" else "|/-\\")
        self.notices: deque[tuple[str, str]] = deque()
        self._pieces: deque[str] = deque()
        self._drawing = threading.RLock()
        self._step = self._open_text = ""
        self._open_lines: list[str] = []
        self._gap: list[str] = []
        self._drawn: list[str] = []

    def show(self, text: str, style: str = "") -> None:
        self._console.print(Text(printable(text), style))

    def step(self, text: str) -> None:
        if isinstance(text, SavedNotice):
            self.notify(snippet(text, 1000), "dim")
        else:
            self._step = text

    def notify(self, text: str, style: str) -> None:
        """Keep a line for the next moment at which it interrupts nothing."""
        self.notices.append((text, style))

    def show_notices(self) -> None:
        while self.notices:
            self.show(*self.notices.popleft())

    def add(self, piece: str) -> None:
        """Take the next piece of the reply, while `busy`."""
        self._pieces.append(piece)
        self._step = "Writing"

    @contextmanager
    def busy(self, step: str) -> Iterator[None]:
        self._step, self._gap = step, []
        done = threading.Event()

        def animate() -> None:
            while not done.wait(_FRAME_SECONDS):
                with self._drawing:
                    if not done.is_set():
                        self.draw()

        with _no_echo(), redirect_stderr(cast(TextIO, _Stderr(self, sys.stderr))):
            try:
                threading.Thread(target=animate, daemon=True).start()
                yield
            finally:
                done.set()
                with self._drawing:
                    self._paint(self._take_pieces(last=True), [])

    def draw(self) -> None:
        finished = self._take_pieces(last=False)
        lines = [*self._open_lines, self._spinner()] if self._step else []
        self._paint(finished, lines[-max(self._console.height - 2, 1) :])

    def release_cursor(self) -> None:
        """Leave the cursor to someone else until the next step or piece."""
        with self._drawing:
            self._step = ""
            self._paint([], [])

    def _take_pieces(self, *, last: bool) -> list[str]:
        """Take in what has arrived, and return the lines that are now final."""
        if not self._pieces and not last:
            return []
        text = self._open_text + "".join(self._pieces.popleft() for _ in range(len(self._pieces)))
        finished, self._open_text = (text, "") if last else split_finished(text)
        if lines := self._block(finished):
            self._gap = [""]
        self._open_lines = self._block(self._open_text)
        return lines

    def _block(self, text: str) -> list[str]:
        lines = render(text, self._console)
        return lines and self._gap + lines

    def _spinner(self) -> str:
        text = Text(f"{next(self._frames)} {snippet(self._step)}", "dim", no_wrap=True)
        return styled(self._console.render_lines(text, pad=False)[0], self._console)

    def _paint(self, finished: Sequence[str], changing: list[str]) -> None:
        """The cursor rests at the start of the line below `_drawn`."""
        lines = [*finished, *changing]
        pairs = zip(self._drawn, lines, strict=False)
        same = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        if lines != self._drawn:
            changed = "".join(f"\r{_ERASE_LINE}{line}\n" for line in lines[same:])
            self._console.file.write(_UP * (len(self._drawn) - same) + changed + _ERASE_BELOW)
            self._console.file.flush()
        self._drawn = changing


class _Stderr:
    """Stands in for stderr, so that a download's own progress bar takes the spinner's place."""

    def __init__(self, screen: Screen, stream: TextIO) -> None:
        self._screen, self._stream = screen, stream

    def write(self, text: str) -> int:
        self._screen.release_cursor()
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def _no_echo() -> Iterator[None]:
    """Keys typed ahead wait unseen for the next prompt; echoed, they would move the cursor."""
    if sys.platform == "win32" or not sys.stdin.isatty():
        yield
        return
    import termios

    before, quiet = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    quiet[3] &= ~(termios.ECHO | termios.ICANON)  # the local modes
    try:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, quiet)
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, before)
