from datetime import date

import pytest

from context_agent.text.dates.questions import find_periods

WEDNESDAY = date(2026, 3, 11)


def periods(text):
    return [f"{first} {last}" for first, last in find_periods(text, WEDNESDAY)[0]]


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("yesterday", "2026-03-10 2026-03-10"),
        ("the day before yesterday", "2026-03-09 2026-03-09"),
        ("this morning", "2026-03-11 2026-03-11"),
        ("last Wednesday", "2026-03-04 2026-03-04"),
        ("last week", "2026-03-02 2026-03-08"),
        ("last weekend", "2026-03-07 2026-03-08"),
        ("last month", "2026-02-01 2026-02-28"),
        ("last year", "2025-01-01 2025-12-31"),
        ("last March", "2025-03-01 2025-03-31"),
        ("this March", "2026-03-01 2026-03-31"),
        ("last winter", "2025-12-01 2026-02-28"),
        ("3 days ago", "2026-03-08 2026-03-08"),
        ("two weeks ago", "2026-02-22 2026-02-28"),
        ("in the past two weeks", "2026-02-25 2026-03-11"),
        ("on 8th May, 2023", "2023-05-08 2023-05-08"),
        ("Sept. 8, 2023", "2023-09-08 2023-09-08"),
        ("2023-05-08", "2023-05-08 2023-05-08"),
        ("the last week of May 2023", "2023-05-01 2023-05-31"),
        ("summer 2023", "2023-06-01 2023-08-31"),
        ("in 2023", "2023-01-01 2023-12-31"),
    ],
)
def test_a_phrase_names_its_days(text, period):
    assert periods(f"What was it, {text}?") == [period]


def test_a_month_alone_is_that_month_of_any_recent_year():
    assert {"2025-06-01 2025-06-30", "2020-06-01 2020-06-30"} <= set(periods("in June"))


@pytest.mark.parametrize(
    "text", ["May I ask?", "port 2023", "30 February 2023", "2023-05-00", "laſt week", "march on"]
)
def test_other_words_name_no_days(text):
    assert periods(text) == []


def test_the_rest_of_the_text_is_kept():
    assert find_periods("soup last week or stew", WEDNESDAY)[1].split() == ["soup", "or", "stew"]
