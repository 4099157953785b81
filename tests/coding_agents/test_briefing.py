"""What is given from untidy sessions, with their wrong guesses, reversals and small talk."""

from datetime import UTC, datetime

import pytest
import time_machine

from context_agent import AgentConfig
from context_agent.context.shared_memory import SharedMemory
from context_agent.integrations.coding_agents.briefing import MATCH_CHARS, Briefing
from context_agent.integrations.coding_agents.note_taking import take_notes
from context_agent.integrations.coding_agents.packing import Known
from context_agent.integrations.coding_agents.transcript import Transcript
from context_agent.sessions.found import Place
from context_agent.sessions.intake import SessionWriter

HUNT = [
    ("podcast feed shows stale episodes", "The CDN caches it for a day. I lowered the TTL."),
    ("same as before", "Then the cron job must be dead. I restarted it."),
    ("it ran at nine", "You are right. Let me compare the two responses."),
    ("and?", "The ETag is made from the title alone, so players get a 304 for stale episodes."),
    ("fix it", "The ETag now covers the whole feed, and players fetch new episodes at once."),
    ("bump the copyright year", "The copyright year is 2026 now."),
    ("thanks", "Any time."),
]
OTHER = ("Redraw the logo with a thinner outline", "It is rounder and lighter now.")


class Project:
    def __init__(self, memory):
        self.memory, self._day = memory, 0

    def hold(self, *turns, uses_tools=True):
        """Each session is on the next day of March."""
        self._day += 1
        time = datetime(2026, 3, self._day, 12, tzinfo=UTC)
        transcript = Transcript("codex", Place("test", print))
        transcript.session_id = str(self._day)
        for n, (prompt, reply) in enumerate(turns):
            transcript.prompt((self._day, n), prompt, time)
            if uses_tools:
                transcript.reply("Let me look.", time)
                transcript.call("Edit", {"path": "src/app.py"}, time)
            transcript.reply(reply, time)
        with time_machine.travel(time):
            (update,) = transcript.add_to(SessionWriter(self.memory.store), {})
            prompts = [each.id for each in update.messages if each.role == "user"]
            root, config = self.memory.store.storage.root, AgentConfig(embeddings=None)
            take_notes(root, update.session.id, prompts, config)

    def brief(self):
        return Briefing(self.memory, "new", Known()).brief()

    def given(self, prompt, known=None):
        return Briefing(self.memory, "new", known or Known()).matches(prompt)


@pytest.fixture
def project(root):
    with SharedMemory(root, embeddings=None) as memory:
        yield Project(memory)


def test_an_excerpt_has_the_end_of_its_thread_and_marks_what_it_leaves_out(project):
    project.hold(*HUNT)
    known = Known()
    given = project.given("the podcast feed has stale episodes again", known)
    assert f"chat.md:5]\nuser: {HUNT[0][0]}\n[… " in given and "[2026-03-01, " in given
    assert f"assistant: {HUNT[4][1]}\nuser: {HUNT[5][0]}\n[… 3 messages]" in given
    assert HUNT[3][1] in given and "CDN" not in given and "Let me look" not in given
    assert project.given("Does the CDN cache it for a day? Lower the TTL", known) == ""


@pytest.mark.parametrize("prompt", ["CDN caches, lower the TTL", "restart the dead cron job"])
def test_a_guess_comes_only_with_the_users_answer(project, prompt):
    project.hold(*HUNT)
    given = project.given(prompt)
    shown = [n for n, (_, reply) in enumerate(HUNT) if reply in given]
    assert shown and all(f"{HUNT[n][1]}\nuser: {HUNT[n + 1][0]}" in given for n in shown)


def test_a_match_brings_what_the_user_said_of_it_later(project):
    project.hold(("upload the audio masters to the Glacier vault", "They are in Glacier, vault A."))
    project.hold(OTHER, ("we closed the Glacier vault, use the NAS", "The script uses it now."))
    given = project.given("upload the new audio masters")
    assert given.index("vault A") < given.index("[2026-03-02, ") < given.index("use the NAS")
    assert "logo" not in given


@pytest.mark.parametrize("is_same_session", [True, False])
def test_a_decision_brings_only_later_words(project, is_same_session):
    before = ("is Whisper any good for transcripts", "It is.")
    decided = ("Decision: Whisper makes the transcripts", "Fine.")
    reversal = ("Whisper garbles names, so volunteers type the transcripts", "Removed.")
    for turns in (
        [[before, decided, reversal]] if is_same_session else [[before, decided], [reversal]]
    ):
        project.hold(*turns)
    project.hold(OTHER)
    later = f"  later, 2026-03-0{2 - is_same_session}, user: {reversal[0]}\n"
    assert f"- Whisper makes the transcripts\n{later}Where" in project.brief()
    assert later in project.given("Have Whisper make transcripts of the archive")


def test_a_decision_can_be_taken_back_in_a_prompt(project):
    project.hold(("Decision: episodes drop on Monday", "Fine."))
    said = "Forget that episodes drop on Monday. Decision: episodes drop on Friday"
    project.hold((said, "Fine."), OTHER)
    assert [note.text for note in project.memory.notes()] == ["episodes drop on Friday"]


def test_the_brief_quotes_a_rule_but_no_task_refutation_or_claim(project):
    rule = "no, the intro jingle is licensed per episode, never reuse that recording in trailers"
    project.hold(
        ("cut a trailer for season two", "It opens with the intro jingle, then three clips."),
        (rule, "Removed the jingle."),
        ("heading to the dentist, leave the mixer settings alone until tomorrow", "I will."),
        ("export clips", "The limiter is off."),
        (
            "limiter light stays green during playback, checked twice",
            "Then gain staging overloads the bus, as both microphones share one hot preamp.",
        ),
    )
    project.hold(OTHER)
    assert project.brief().endswith(f"context):\n2026-03-01 {rule}\n</project_memory>")
    project.memory.decide("Never reuse the jingle in trailers")
    assert rule not in project.brief()


def test_work_was_left_at_the_last_turn_of_substance(project):
    report = "Spanish is in. " + "The strings were checked one by one. " * 30 + "Welsh is open."
    project.hold(OTHER, ("translate the player", report), ("thanks", "Any time."))
    project.hold(("what does git stash do", "It shelves your changes for later."), uses_tools=False)
    brief = project.brief()
    assert "Spanish is in" in brief and "Welsh is open" in brief and "stash" not in brief


def test_an_order_that_was_given_before_brings_nothing(project):
    project.hold(OTHER, ("regenerate the sitemap", "Regenerated the sitemap: 40 pages."), *HUNT)
    assert project.given("regenerate the sitemap") == ""
    assert "40 pages" in project.given("which pages does the regenerated sitemap list")


def test_long_turns_and_their_updates_fit(project):
    filler = " Loudness stays within the broadcast range." * 40
    for n in range(3):
        project.hold(*[(f"normalise loudness {n}{m}.{filler}", filler) for m in range(4)])
    given = project.given("normalise loudness for broadcast")
    assert "assistant: " in given and "2026-03-03" in given and len(given) <= MATCH_CHARS


def test_one_rare_word_of_a_prompt_brings_a_decision(project):
    project.hold(OTHER)
    project.memory.decide(rule := "Jingles are mastered at minus 16 LUFS")
    assert rule in project.given("export the jingles for the advertiser")
    assert project.given("export the invoices for the advertiser") == ""
