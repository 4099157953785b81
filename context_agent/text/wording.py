"""Comparing words without regard to case, spacing or punctuation."""

import re
import unicodedata


def normalize(text: str) -> str:
    """The text without what does not change its meaning: case, spacing and a final stop."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return re.sub(r"\s+", " ", folded).strip().rstrip(".!。")


def bare_words(text: str) -> str:
    """The text's words alone, without case and punctuation."""
    return re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", text).casefold()).strip()


def repeat_key(text: str) -> str:
    """A value that is equal for two statements only if one merely repeats the other."""
    is_code = "\n    " in text or ("\n" in text and "```" in text)
    return text if is_code else normalize(text)
