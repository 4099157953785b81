import re


def test_why_shows_layers_places_scores_and_the_words_behind_a_note(make_agent, root):
    make_agent(session_id="spring").chat("Hello! Remember that my bees are Carniolan")
    agent = make_agent()
    agent.memory.remember("I ski")
    agent.chat("Which bees do I have?")
    shown = agent.chat("!why")

    report = agent.memory.why()
    assert f"held {report.tokens} of 8,000 tokens" in shown
    assert re.search(r"(?m)^Excerpts: \d+ tokens\n  sessions/spring/chat.md:\d+  score \d", shown)
    cited = re.search(
        r"NOTES.md:3  score .*Carniolan\n    from (\S+):(\d+) “Hello! Remember", shown
    )
    assert (root / cited[1]).read_text().split("\n")[int(cited[2]) - 1].startswith("## user")
    assert shown.count("    from ") == 1


def test_why_says_what_was_left_out_and_which_source_is_gone(make_agent, root):
    agent = make_agent()
    filler = "".join(f"- Crate {n} holds nails\n" for n in range(900))
    cited = "".join(f"- Bees {s} <!-- 2026-01-02 source={s} -->\n" for s in ("gone/a1", "../../b2"))
    (root / "NOTES.md").write_text(cited + filler)
    agent.chat("What about bees?")
    shown = agent.chat("!why")
    assert f"left out: {900 - shown.count('holds nails')} notes" in shown
    assert shown.count("no longer stored") == 2


def test_stored_text_is_harmless_in_a_terminal_and_in_a_notebook(make_agent, root):
    agent = make_agent()
    (root / "NOTES.md").write_text("- bees \x1b]0;x\x07 <script>alert(1)</script>\n")
    agent.chat("What about bees?")
    for report in (agent.memory.why(), agent.memory.search("bees")):
        assert "bees" in str(report) and not re.search("[\x1b\x07]", str(report))
        assert "&lt;script&gt;" in report._repr_html_() and "<script" not in report._repr_html_()
