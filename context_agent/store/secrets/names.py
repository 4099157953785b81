"""What a name such as `DB_PASS`, `apiKey` or `sort_key` says about its value."""

from collections.abc import Sequence
from enum import Enum, auto

from context_agent.caches import text_cache
from context_agent.patterns import lazy_pattern

NOUN = r"(?i:key|token|secret|pass|pw|auth|cred|sig|salt|sess|sid|pat)"
"""Part of every name that can be a secret's."""
_WHOLE_NOUN = lazy_pattern(
    rb"(?:key|token|secret|pass(?:w(?:or)?d|phrase|code|)|pwd?|auth(?:orization|)|cred(?:ential|)"
    rb"|sig(?:nature|)|salt|sess(?:ion|)|sid|pat)(?:id|s|)"
)

_WORD = lazy_pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LAST_WORD = lazy_pattern(
    r"(?P<glued>.*?)(?:(?P<password>passw(?:or)?d|passphrase|passcode|pwd)"
    r"|(?P<noun>secret|token|key|pass|pw|(?<=.)auth))(?P<plural>s)?"
)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SUFFIXES = _words("base value val str string hex b raw prod production dev staging test live old")
"""What may follow the noun and leave its meaning. `KEY_FILE` and `token_count` are no secrets."""
_GRANTING = _words(
    "api secret access private account auth authorization bearer refresh client app application"
    " license licence master admin root encryption signing subscription service shared consumer"
    " webhook bot jwt oauth security deploy db database sql mysql pg postgres redis smtp mail"
    " email ftp ssh ldap proxy user login store keystore require"
)
_HARMLESS = _words(
    "primary foreign sort partition cache public publishable idempotency row object hash index"
    " unique lookup group routing translation hot short max min num next page start end stop eos"
    " bos pad first second last final render by com sur mon don tur hoc whis is has boarding"
)
_HOLDERS_OF_TEXT = _words("error err message msg label hint placeholder warning title tooltip")
"""`errors.password` is what a form says about the password."""
_WEAK_NOUNS = _words(
    "auth authorization credential credentials creds sig signature salt session sessionid"
    " jsessionid phpsessid sid pat"
)


class Secrecy(Enum):
    """How surely a name shows that its value is a secret."""

    NOT = auto()
    WEAK = auto()
    """`key` or `auth`, which mean many things."""
    LIKELY = auto()
    """`stripe_key` or `token`, which may also hold a label."""
    CREDENTIAL = auto()
    PASSWORD = auto()


_IN_THE_PLURAL = {
    Secrecy.CREDENTIAL: Secrecy.LIKELY,
    Secrecy.LIKELY: Secrecy.WEAK,
    Secrecy.WEAK: Secrecy.NOT,
}
"""`secrets` often lists the names of secrets, and `tokens` the words of a text."""


@text_cache(maxsize=1)  # two finders ask in turn
def nouns_in(text: str) -> Sequence[int]:
    """Where a word has one of the nouns at its end. Ignoring case would slow the search tenfold."""
    lowered = text.encode("ascii", errors="replace").lower()
    spans = (noun.span() for noun in _WHOLE_NOUN.finditer(lowered))
    return [start for start, end in spans if not "a" <= text[end : end + 1] <= "z"]


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def secrecy_of(name: str) -> Secrecy:
    if not (words := _without_suffixes(name)):
        return Secrecy.NOT
    own = _secrecy_of_words(words)
    if own is not Secrecy.NOT and holds_text(name.rpartition(".")[0]):
        return Secrecy.WEAK
    return _IN_THE_PLURAL.get(own, own) if is_plural(name) else own


def is_plural(name: str) -> bool:
    last = _LAST_WORD.fullmatch("".join(_without_suffixes(name)[-1:]))
    return bool(last and last["plural"])


def is_bare_noun(name: str) -> bool:
    """Whether it is a word that a sentence could hold, unlike `requirepass` or `db_password`."""
    last = _LAST_WORD.fullmatch(name.lower())
    return bool(last and not last["glued"])


def holds_text(name: str) -> bool:
    """Whether this names an object whose fields are texts to show."""
    return any(word.removesuffix("s") in _HOLDERS_OF_TEXT for word in words_of(name)[-1:])


def _without_suffixes(name: str) -> list[str]:
    words = words_of(name)
    while len(words) > 1 and words[-1] in _SUFFIXES:
        words.pop()
    return words


def _secrecy_of_words(words: list[str]) -> Secrecy:
    if not (last := _LAST_WORD.fullmatch(words[-1])):
        return Secrecy.WEAK if words[-1] in _WEAK_NOUNS else Secrecy.NOT
    if last["password"]:
        return Secrecy.PASSWORD
    noun, qualifier = last["noun"], last["glued"] or "".join(words[-2:-1])
    if qualifier in _HARMLESS:
        return Secrecy.NOT
    if noun == "auth":
        return Secrecy.LIKELY if qualifier in _GRANTING else Secrecy.NOT
    if noun in ("pass", "pw"):
        return Secrecy.PASSWORD if qualifier in _GRANTING or noun == "pw" else Secrecy.LIKELY
    if noun == "secret" or (qualifier in _GRANTING and qualifier != "user"):
        return Secrecy.CREDENTIAL
    return Secrecy.LIKELY if qualifier or noun == "token" else Secrecy.WEAK
