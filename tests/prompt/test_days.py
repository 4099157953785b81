"""What is from another day reaches the model under its day, weekday and age."""

from datetime import date

import pytest

from context_agent import ScriptedModel
from context_agent.prompt.days import day_and_age


def earlier_part(prompt):
    """What stands before the last message, which a provider may cache."""
    return prompt.rpartition("\n\nUser:")[0]


def test_the_window_names_each_day_once_after_a_break(make_agent, set_clock):
    agent = make_agent(model := ScriptedModel("Fine."), enable_retrieval=False)
    set_clock("2026-05-04 10:00", "UTC")
    agent.chat("The plumber comes tomorrow.")
    agent.chat("And the sweep.")
    assert "[2026" not in model.prompts[-1]
    set_clock("2026-05-14 08:00")
    agent.chat("Hello again.")
    agent.chat("Any news?")
    assert earlier_part(model.prompts[-1]).endswith(
        "User: [2026-05-04 Mon, 10 days ago]\nThe plumber comes tomorrow.\n\nAssistant: Fine."
        "\n\nUser: And the sweep.\n\nAssistant: Fine."
        "\n\nUser: [2026-05-14 Thu, today]\nHello again.\n\nAssistant: Fine."
    )


def test_the_prefix_stays_the_same_all_day(make_agent, set_clock):
    agent = make_agent(model := ScriptedModel("Fine."), enable_structured_notes=False)
    for time in ("05-04 23:00", "05-06 00:10", "05-06 12:00", "05-06 23:50"):
        set_clock(f"2026-{time}", "UTC")
        agent.chat(f"It is {time}.")
    _, first, second, third = map(earlier_part, model.prompts)
    assert "2 days ago" in first and second.startswith(first) and third.startswith(second)


def test_the_days_are_those_of_the_users_zone(make_agent, set_clock):
    agent = make_agent(model := ScriptedModel(), timezone="Pacific/Auckland")
    for time in ("10:00", "14:00"):
        set_clock(f"2026-05-04 {time}", "UTC")
        agent.chat("Hello.")
    assert "[2026-05-04 Mon, yesterday]\nHello." in model.prompts[-1]


def test_headings_count_against_the_budget(make_agent, set_clock):
    agent = make_agent(max_context_tokens=300, enable_structured_notes=False)
    for day in range(1, 20):
        set_clock(f"2026-05-{day:02} 10:00", "UTC")
        agent.chat(f"Day {day} was calm.")
        assert agent.memory.why().tokens <= 300


def test_a_summary_is_made_from_dated_messages_and_shown_with_its_day(make_agent, set_clock):
    asked = []

    def summarise(prompt):
        asked.append(prompt)
        return "The user expects the plumber tomorrow."

    agent = make_agent(model := ScriptedModel(summaries=summarise), keep_recent=0)
    for day, text in (("04", "The plumber comes tomorrow."), ("14", "Any news?")):
        set_clock(f"2026-05-{day} 10:00", "UTC")
        agent.chat(text)
        agent.chat("!compact")
    assert "[as of 2026-05-04 Mon, 10 days ago]\n<prior_summary>" in model.prompts[-1]
    assert "<prior_summary>\n[2026-05-04 Mon]\nThe user expects" in asked[-1]
    assert "<conversation_log>\n[2026-05-14 Thu]\nUser: Any news?" in asked[-1]


@pytest.mark.parametrize(
    ("day", "heading"),
    [
        ("2026-03-15", "2026-03-15 Sun, 60 days ago"),
        ("2026-03-14", "2026-03-14 Sat, 2mo ago"),
        ("2024-06-14", "2024-06-14 Fri, 23mo ago"),
        ("2022-06-14", "2022-06-14 Tue, 3y ago"),
        ("2026-05-15", "2026-05-15 Fri, tomorrow"),
    ],
)
def test_an_age_is_coarser_the_older_it_is(day, heading):
    assert day_and_age(date.fromisoformat(day), date(2026, 5, 14)) == heading
