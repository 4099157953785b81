"""Finding a phrase as a reader would see it, whatever its case, spacing, emphasis or escaping."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from context_agent.caches import text_cache
from context_agent.patterns import lazy_pattern
from context_agent.text.sentences import Span

_SLICE = 256
"""Text is folded in slices, as normalising a long run of accents takes quadratic time."""
_LEAST_OF_A_CUT = 3

_INVISIBLE = "\u00ad\u0640\u200b-\u200f\u2060\ufe0f\ufeff"
_SPACE = r"(?:\s|\\[nrt])(?:[\s>]|\\[nrt])*"
_BETWEEN_LETTERS = rf"[*`{_INVISIBLE}]{{0,6}}+"
_BETWEEN_DIGITS = rf"(?:\*\*|[{_INVISIBLE}]){{0,2}}+"
_BETWEEN_GROUPED_DIGITS = rf"(?:\*\*|[ \xa0\u2009\u202f()\u2010-\u2013{_INVISIBLE}-]){{0,4}}+"
_LINK_TARGET = r"\]\((?:[^()\n]|\([^()\n]{0,100}+\)){0,500}+\)|\]\[[^\[\]\n]{0,100}+\]"
_TAG = r"</?[a-z]{1,6}(?: [^<>\n]{1,500}+)?>"
_COLOUR = r"(?:\x1b|&#27;|\\u001b)\[[\d;]{0,40}+m"
_BETWEEN_WORDS = rf"(?:{_LINK_TARGET}|[*_`\[\]{_INVISIBLE}]|~~|==|{_TAG}|{_COLOUR}){{0,8}}+"
_LONG_NUMBER = lazy_pattern(r"\d(?:[ ()-]{0,2}\d){6,}")
"""A card or phone number, which is the same however its digits are grouped."""
_OTHER_FORM = lazy_pattern(r"[\uff01-\uffee\U0001d400-\U0001d7ff]|[^\D0-9]")
_MARKUP = lazy_pattern(rf"[*_`~=<\[\]\\{_INVISIBLE}]")
_EMPHASISED = lazy_pattern(r"(?<![\w*])(\*{1,3}|~~|`)(\w[^*~`]*)(?<=\S)\1(?![\w*])")
_REST_OF_A_LETTER = "[\u0300-\u036f\u11a8-\u11ff\u3099\u309a]"
"""What decomposing splits off: `Zoe` is not in `Zoë`, nor one Korean syllable in another."""
_UNSPACED = lazy_pattern(
    "[\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
)
"""The scripts that put no space after a word: Thai to Burmese, Khmer, Korean, Chinese, Japanese."""
_ENDS_AN_ESCAPE = lazy_pattern(rf"(?:\\[nrt]|\\u[\da-f]{{4}}|%[\da-f]{{2}}|{_COLOUR})\Z")


class PhraseFinder:
    """Finds one phrase in time linear in the text. Where a script has words, it is whole ones."""

    def __init__(self, phrase: str, *, cut_off: bool = False) -> None:
        """With `cut_off`, the start of the phrase counts too where a snippet ends within it."""
        plain = " ".join(_EMPHASISED.sub(r"\2", unicodedata.normalize("NFC", phrase)).split())
        plain = _LONG_NUMBER.sub(lambda number: re.sub(r"\D", "", number[0]), plain)
        grouped = {n for m in _LONG_NUMBER.finditer(plain) for n in range(m.start() + 1, m.end())}
        units = list(re.finditer(r"\\+|.", plain))
        parts = [_any_spelling(units[0][0])]
        for n, unit in enumerate(units[1:], 1):
            between = _markup_between(units[n - 1][0], unit[0])
            part = _BETWEEN_GROUPED_DIGITS if unit.start() in grouped else between
            part += _any_spelling(unit[0])
            if cut_off and n >= _LEAST_OF_A_CUT:  # it may be the "…" that ends the snippet
                part = f"(?:{part}|…|(?<=…))"
            parts.append(part)
        self._pattern = re.compile(f"{''.join(parts)}(?!{_REST_OF_A_LETTER})")
        self._is_long_number = bool(grouped)

    def is_in(self, text: str) -> bool:
        return any(self._matches("".join(_folded_slices(text))))

    def spans(self, text: str) -> Iterator[Span]:
        """Where each occurrence starts and ends."""
        slices = _folded_slices(text)
        starts = list(accumulate(map(len, slices), initial=0))

        def unfolded(place: int) -> int:
            """The character of `text` that the folded text has at this place."""
            n = bisect_right(starts, place) - 1
            own = text[n * _SLICE : (n + 1) * _SLICE]
            if own.isascii():
                return n * _SLICE + place - starts[n]
            ends = list(accumulate(map(len, map(_fold, own))))
            return n * _SLICE + bisect_right(ends, place - starts[n])

        for match in self._matches("".join(slices)):
            yield unfolded(match.start()), unfolded(match.end() - 1) + 1

    def _matches(self, folded: str) -> Iterator[re.Match[str]]:
        place = 0
        while match := self._pattern.search(folded, place):
            is_whole = not any(self._is_within_a_word(folded, edge) for edge in match.span())
            place = match.end() if is_whole else match.start() + 1
            if is_whole:
                yield match

    def _is_within_a_word(self, text: str, place: int) -> bool:
        pair = text[max(place - 1, 0) : place + 1]
        if pair.isdecimal():  # a phone number is the same after its country's code
            is_within = not self._is_long_number
        else:
            is_within = all(unicodedata.category(each)[0] in "LM" for each in pair)
        if len(pair) < 2 or not is_within or _UNSPACED.search(pair):
            return False
        return not _ENDS_AN_ESCAPE.search(text, max(place - 50, 0), place)


@text_cache(maxsize=4096)  # the copies of a file in the undo history have most slices in common
def _fold(text: str) -> str:
    """Each character's form for caseless matching. The four Turkish i's count as one."""
    text = _OTHER_FORM.sub(_usual_form, text).replace("İ", "i").replace("ı", "i")
    return unicodedata.normalize("NFD", text.casefold())


def _usual_form(found: re.Match[str]) -> str:
    """For a full-width, half-width or mathematical character, or a digit of another script."""
    return str(int(found[0])) if found[0].isdecimal() else unicodedata.normalize("NFKC", found[0])


def _folded_slices(text: str) -> list[str]:
    if text.isascii():
        return [text.lower()]
    return [_fold(text[start : start + _SLICE]) for start in range(0, len(text), _SLICE)]


def _markup_between(before: str, after: str) -> str:
    """The pattern for marks that leave the phrase the same. `my_var` and `2*3` have none."""
    if _MARKUP.match(after):
        return ""
    if before.isdigit() and after.isdigit():
        return _BETWEEN_DIGITS
    return _BETWEEN_LETTERS if before.isalnum() and after.isalnum() else _BETWEEN_WORDS


def _any_spelling(unit: str) -> str:
    """The pattern for one character, or for a run of backslashes, in folded text."""
    if unit == " ":
        return _SPACE
    if unit[0] == "\\":
        return rf"\\{{1,{8 * len(unit)}}}+"
    if unit in "'’":
        return r"(?:\\{0,7}+['’]|\\u2019)"
    if unit.isascii():
        return unit.lower() if unit.isalnum() else rf"\\{{0,7}}+{re.escape(unit)}"
    cases = dict.fromkeys(each for each in (unit, unit.lower(), unit.upper()) if len(each) == 1)
    return f"(?:{'|'.join([re.escape(_fold(unit)), *map(_as_json_escape, cases)])})"


def _as_json_escape(character: str) -> str:
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    return "".join(rf"\\\\{{0,3}}u{each}" for each in units)
