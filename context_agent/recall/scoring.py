"""Scoring an index's rows for each of a query's terms, dates and names."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from datetime import date, tzinfo
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from context_agent.recall import weights
from context_agent.recall.bm25 import K1, B, idf
from context_agent.recall.index.index import Index
from context_agent.recall.index.postings import Array
from context_agent.recall.index.rows import NO_ROWS
from context_agent.recall.query import Query, content_terms_of
from context_agent.recall.subjects import names_beside, returned_to
from context_agent.text.dates import Period
from context_agent.text.dates.local import DAY_SECONDS, local_midnight, utc_midnight
from context_agent.text.spelling import near_terms
from context_agent.text.terms import terms

if TYPE_CHECKING:
    from context_agent.recall.semantic.space import Closeness

MOST_TERMS = 32
_WEEK = 7


class TermScores(NamedTuple):
    """The rows that match one term, date or name of a query, and what each gains."""

    rows: Array
    gains: Array


Topic = list[list[Array]]
"""For each word that says what a request is about, the sorted rows of each of its spellings."""


@dataclass(frozen=True)
class QueryScores:
    """All that the index says of one query, before it is combined into a ranking."""

    term_scores: list[TermScores]
    candidates: list[Array]
    """The rows that match. Others may have a score, but are shown only as neighbours."""
    speaker_weights: Array
    """A factor for each of the index's speakers."""
    topics: list[Topic]
    """The query's, and for a follow-up that of the request before it."""
    opening: Topic
    """That of `Query.opening_terms`."""
    subject: float
    """From 0 to 1, how clearly it names something that conversations keep returning to."""
    is_anchored: bool
    """Whether it names a speaker, or a day on which or of which something was said."""
    head: int = weights.HEAD
    """How many of the best passages breadth leaves alone."""


def score_query(
    index: Index, query: Query, match_by_date: bool, others: Sequence[Index] = ()
) -> QueryScores:
    """With `match_by_date`, what was said on or of a named day matches, whatever its words.

    `others` are searched beside this index, and count towards how rare a term or a day is.
    """
    names, named = named_speakers(index, query)
    weighted = {term: weights.NAME if term in names else w for term, w in query.terms.items()}
    near = near_terms(query.text, index.examples)
    near = {term: others for term, others in near.items() if term in query.own_terms - names}
    respelled = {other for others in near.values() for other in others}
    weighted = dict.fromkeys(sorted(respelled), weights.NEAR_SPELLING) | weighted
    by_term = dict(zip(weighted, bm25(index, weighted, others), strict=True))
    subjects = {term: returned_to(index, by_term[term].rows) for term in query.known_terms - names}
    for term, subject in subjects.items():  # so that words about form cannot outweigh it
        by_term[term].gains[:] *= 1 + subject
    strongest = sorted(by_term.values(), key=lambda term: -term.gains.max(initial=0))[:MOST_TERMS]
    beside = [names_beside(index, by_term[term].rows) for term in subjects if subjects[term] == 1]
    related = dict.fromkeys(sorted(set().union(*beside) - by_term.keys()), weights.BESIDE)
    widening = list(bm25(index, related, others)) if match_by_date else []
    then, about, around = date_scores(index, query, others)
    term_scores = [*strongest, *widening, then, about, around]
    candidates = _matching_rows(query, by_term) + [by_term[term].rows for term in respelled]
    candidates += [term.rows for term in widening]
    if match_by_date and query.periods and not query.content_terms:
        # "Monday" recalls "every Monday", but not a Monday that is known to be another.
        candidates = [rows[index.rows.take(rows, "mentions") == 0] for rows in candidates]
    has_topic = bool(query.content_terms - names)
    if not has_topic or (match_by_date and (query.about_the_past or named.any())):
        candidates.append(then.rows)
    if not has_topic or match_by_date:
        candidates.append(about.rows if has_topic else around.rows)
    if named.any() and not has_topic and not query.periods:  # "What did Mia say?"
        theirs = index.rows.said_by(named)
        term_scores.append(_flat_scores(theirs, weights.NAME * idf(len(theirs), len(index))))
        candidates.append(theirs)
    term_scores = [term for term in term_scores if len(term.rows)]
    words = {term: [by_term[each].rows for each in (term, *near.get(term, ()))] for term in by_term}

    def topic(subject: Set[str]) -> Topic:
        return [words[term] for term in sorted(words.keys() & subject - names)]

    return QueryScores(
        term_scores,
        candidates,
        speaker_weights(index, query, named),
        list(filter(None, map(topic, (query.own_terms, content_terms_of(query.antecedent))))),
        topic(query.opening_terms),
        subject=max(subjects.values(), default=0),
        is_anchored=bool(named.any() or len(then.rows) or len(around.rows)),
    )


def best_by_words(indexes: Sequence[Index], scores: Sequence[QueryScores]) -> float:
    """The highest score in any of the indexes, or a modest one if words find next to nothing."""
    best = idf(1, sum(len(index) for index in indexes)) / 2
    for index, scored in zip(indexes, scores, strict=True):
        best = max(best, summed(index, scored).max(initial=0))
    return best


def summed(index: Index, scored: QueryScores) -> Array:
    """For each row, all that it gains."""
    sums = np.zeros(index.rows.end, np.float32)
    for term in scored.term_scores:
        np.add.at(sums, term.rows, term.gains)
    return sums


def with_meaning(
    scored: QueryScores, closeness: "Closeness", by_words: float, nearest: float
) -> QueryScores:
    """The scores with meaning as one more term, which the passages nearest to the query hold.

    `by_words` and `nearest` are the best score and similarity in all the indexes that are searched.
    """
    order = np.argsort(-closeness.contrasts, kind="stable")[: weights.NEAREST + 1]
    contrasts, similarities = closeness.contrasts[order], closeness.similarities[order]
    least = max(contrasts[-1], 0) if len(order) > weights.NEAREST else min(contrasts[-1], 0) - 0.1
    shares = (contrasts - least) / max(contrasts[0] - least, 1e-6)
    # Some passage is always the nearest, so that counts in full only if it is near.
    nearness = np.clip(similarities.max() / max(nearest, 2 * weights.RELATED), 0, 1)
    gains = (weights.MEANING * nearness * by_words * shares).astype(np.float32)
    rows = closeness.rows[order]
    return replace(
        scored,
        term_scores=[*scored.term_scores, TermScores(rows[gains > 0], gains[gains > 0])],
        candidates=[*scored.candidates, rows[(gains > 0) & (similarities >= weights.RELATED)]],
        head=weights.HEAD_WITH_MEANING,
    )


def bm25(index: Index, weighted: dict[str, float], others: Sequence[Index]) -> Iterator[TermScores]:
    """Okapi BM25 with Lucene's IDF, as in `bm25.Ranker`, with the counts of all the indexes."""
    indexes = index, *others
    total = sum(len(each) for each in indexes)
    slope = np.float32(K1 * B * total / max(sum(each.rows.total_length for each in indexes), 1))
    matches = (each.rows.matches(list(weighted)) for each in indexes)
    for weight, found, *elsewhere in zip(weighted.values(), *matches, strict=True):
        counts = found.counts.astype(np.float32)
        holding = sum(len(each.rows) for each in (found, *elsewhere))
        repeating = sum(np.count_nonzero(each.counts > 1) for each in (found, *elsewhere))
        most = weight * topicality(int(repeating), holding) * idf(holding, total) * (K1 + 1)
        gains = most * counts
        counts += K1 * (1 - B)  # in place, as a common term has many rows
        counts += np.minimum(slope * found.lengths, K1 * B * weights.LONGEST)
        gains /= counts
        yield TermScores(found.rows, gains)


def topicality(repeating: int, holding: int) -> float:
    """A factor for a term, from how many of the passages that hold it do so more than once.

    A passage repeats the word for its subject, but not "throughout" or "comprehensive", however
    rare those are. A term that is too rare to tell gets about 1.
    """
    share = (repeating + 1) / (holding + 5)
    return float(((1 + 10 * share) / 3) ** weights.TOPICALITY)


def date_scores(index: Index, query: Query, others: Sequence[Index]) -> Iterator[TermScores]:
    """For what was said on the named days and for `about_periods`, with all the indexes' counts."""
    indexes = index, *others
    found = [
        (said_within(each, query.periods, query.zone), *about_periods(each, query))
        for each in indexes
    ]
    for weight, *rows in zip((weights.SAID_THEN, *[weights.ABOUT_THEN] * 2), *found, strict=True):
        gain = weight * idf(sum(map(len, rows)), sum(map(len, indexes)))
        yield _flat_scores(rows[0], gain)


def said_within(index: Index, periods: Sequence[Period], zone: tzinfo | None) -> Array:
    """The rows that were said on a day of the periods."""
    found = []
    for first, last in periods:
        days = first.toordinal(), last.toordinal() + 1
        start, end = (local_midnight(day, zone) for day in days)
        bare_start, bare_end = map(utc_midnight, days)
        rows, times = index.rows.said_between(min(start, bare_start), max(end, bare_end))
        is_bare = times // DAY_SECONDS * DAY_SECONDS == times  # see `local_day`
        by_clock, by_date = (
            (times >= start) & (times < end),
            (times >= bare_start) & (times < bare_end),
        )
        found.append(rows[np.where(is_bare, by_date, by_clock)])
    return union(found)


def about_periods(index: Index, query: Query) -> tuple[Array, Array]:
    """What speaks of the days that the question names, and what also of a week that holds them."""
    about, around = [], []
    for period in query.periods:
        first, last = map(date.toordinal, period)
        (rows, lengths), asked = index.rows.mentioning(first, last, query.zone), last - first + 1
        about.append(rows[lengths <= asked])
        around.append(rows[lengths <= max(asked, _WEEK)])
    return union(about), union(around)


def union(parts: Sequence[Array]) -> Array:
    """The rows of all the parts, in order and each once."""
    rows = np.concatenate([NO_ROWS, *parts])
    rows.sort(kind="stable")  # which is quick on runs that are in order
    return rows[np.diff(rows, prepend=-1) > 0]


def unknown_terms(index: Index, query: Query) -> set[str]:
    """The query's own terms that the index holds in no spelling, and that name no speaker."""
    near = near_terms(query.text, index.examples)
    own = sorted(query.own_terms - named_speakers(index, query)[0])
    return {term for term in own if not near.get(term)}.difference(index.rows.held(own))


def named_speakers(index: Index, query: Query) -> tuple[set[str], Array]:
    """The query's terms that name a speaker, and for each speaker whether it is named."""
    # In title case too, as "will" is a stop word and "Will" is not.
    names = [
        query.terms.keys() & terms(f"{name} {name.title()}") if name and role != "tool" else set()
        for role, name in index.rows.speakers
    ]
    present = [found for found in names if found]
    # "Mia Berg" does not name Tom Berg.
    named = [bool(found) and not any(found < other for other in present) for found in names]
    return set().union(*present), np.array(named, bool)


def speaker_weights(index: Index, query: Query, named: Array) -> Array:
    """People are the best source on themselves: whom the question names, or the user for "I"."""
    roles = [role for role, _ in index.rows.speakers]
    is_subject = named | np.array([query.about_user and role == "user" for role in roles], bool)
    is_note = np.array([role is None for role in roles], bool)
    return np.where(is_subject | is_note | ~is_subject.any(), 1, weights.OTHER_SPEAKER)


def _matching_rows(query: Query, by_term: dict[str, TermScores]) -> list[Array]:
    """A match holds a content term, or if the query has none, all its terms."""
    if query.content_terms or not by_term:
        return [by_term[term].rows for term in query.content_terms & by_term.keys()]
    if not query.periods:
        return [reduce(np.intersect1d, (term.rows for term in by_term.values()))]
    if not query.date_terms:
        return []
    return [reduce(np.intersect1d, (by_term[term].rows for term in query.date_terms))]


def _flat_scores(rows: Array, gain: float) -> TermScores:
    return TermScores(rows, np.full(len(rows), gain, np.float32))
