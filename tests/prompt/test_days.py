"""What is from another day reaches the model under its day, weekday and age."""

from context_agent import ScriptedModel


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
        "User: [2026-05-04 Monday, 10 days ago]\nThe plumber comes tomorrow.\n\nAssistant: Fine."
        "\n\nUser: And the sweep.\n\nAssistant: Fine."
        "\n\nUser: [2026-05-14 Thursday, today]\nHello again.\n\nAssistant: Fine."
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
    assert "[2026-05-04 Monday, yesterday]\nHello." in model.prompts[-1]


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
    assert "[as of 2026-05-04 Monday, 10 days ago]\n<prior_summary>" in model.prompts[-1]
    assert "<prior_summary>\n[2026-05-04 Monday]\nThe user expects" in asked[-1]
    assert "<conversation_log>\n[2026-05-14 Thursday]\nUser: Any news?" in asked[-1]
