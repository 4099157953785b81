"""Random runs of chats, note edits, tidies, clears, undos and erasures, on each back end.

Every sentence holds a name that stands in no other, so the names in a file show what it has kept.
"""

import random
import re
from collections import Counter
from contextlib import ExitStack

import pytest

from context_agent import AgentConfig, ContextAgent, ScriptedModel
from tests.embeddings import SubjectEmbeddings
from tests.images import png

pytest_plugins = ["tests.postgres.fixtures"]

NAME = re.compile(r"(?i)(?:zq|жщ)[a-z]{6}x")
SENTENCES = ("The parcel went to {}.", "I met **{}** in town.", "Я видел {} вчера.", "犬は{}です。")
CUES = ("Remember that my tailor is {}.", "Remind me to call {}.", "We decided to hire {}.")
CLEARS = ("!clear_chat", "!clear_notes", "!clear_todo", "!clear_session", "!reset_memory")
STEPS = 45


def names_in(data):
    return {name.lower() for name in NAME.findall(data.decode(errors="replace"))}


def is_note_file(path):
    return path.endswith(".md") and not path.startswith((".", "sessions/"))


def file_the_first_note(prompt):
    return '{"topics": {"People": [1]}}' if "File a user's notes" in prompt else '{"changes": []}'


class Life:
    """Takes the steps, and keeps its own account of what the store must hold."""

    def __init__(self, seed, location, storage, stack):
        self.chance, self.storage = random.Random(seed), storage
        config = AgentConfig(embeddings=SubjectEmbeddings())
        model = ScriptedModel(notes=file_the_first_note)
        self.agents = [
            stack.enter_context(
                ContextAgent(model, storage_dir=location, session_id=n, config=config)
            )
            for n in ("home", "work")
        ]
        self.agent = self.agents[0]
        self.messages = []
        """The names in each message, with its image or None."""
        self.reworded = {}
        """For the name in a reworded note, the name that the note first had."""
        self.by_hand, self.erased, self.taken = set(), set(), Counter()

    def step(self):
        steps = [self.chat] * 5 + [self.write_by_hand, self.remember, self.reword, self.remove]
        steps += [self.tidy, self.clear, self.undo, self.erase, self.erase]
        self.agent, step = self.chance.choice(self.agents), self.chance.choice(steps)
        before = self.held()
        may_go = step() or set()
        self.taken[step.__name__] += 1
        assert before - self.held() <= may_go, step.__name__
        self.check_erased()

    def chat(self):
        forms = [self.chance.choice(SENTENCES), self.chance.choice(SENTENCES + CUES * 2)]
        names = [self.new_name() for _ in forms]
        image = png(len(self.messages)) if self.chance.random() < 0.4 else None
        text = " ".join(form.format(name.title()) for form, name in zip(forms, names, strict=True))
        self.agent.chat(text, attachments=[image] if image else ())
        self.messages.append((set(names), image))

    def write_by_hand(self):
        self.by_hand.add(name := self.new_name())
        old = self.storage.read("NOTES.md")
        assert self.storage.replace("NOTES.md", old + f"\n- Lunch with {name}\n".encode(), old)

    def remember(self):
        self.agent.memory.remember(f"Owes {self.new_name()}", self.chance.choice([None, "Debts"]))

    def reword(self):
        if note := self.some_note():
            (old,), new = names_in(note.text.encode()), self.new_name()
            self.agent.memory.update(note.id, f"Writes to {new}")
            self.reworded[new] = self.reworded.get(old, old)
        return note and self.in_notes(names_in(note.text.encode()))

    def remove(self):
        if note := self.some_note():
            self.agent.memory.remove(note.id)
        return note and self.in_notes(names_in(note.text.encode()))

    def tidy(self):
        if (note := self.some_note()) and note.category == "note":
            self.agent.memory.pin(note.id)
        for todo in [each for each in self.agent.memory.todos() if each.kind == "todo"][:1]:
            self.agent.memory.done(todo.id)
        if self.agent.memory.tidy():
            self.agent.memory.confirm()

    def clear(self):
        """What goes here must come back in `finish`."""
        self.agent.chat(self.chance.choice(CLEARS))
        return self.everything()

    def undo(self):
        """It may take back one note of the agent's, and nothing else."""
        before = self.held()
        self.agent.memory.undo()
        gone = {name for kind, name in before - self.held() if kind == "note"} - self.by_hand
        assert len(gone) <= 1
        return self.in_notes(gone)

    def erase(self):
        known = sorted(set().union(self.by_hand, *(names for names, _ in self.messages)))
        if not (left := [name for name in known if name not in self.erased]):
            return None
        name, before = self.chance.choice(left), self.everything()
        if self.agent.memory.forget(name.upper()):
            assert self.agent.memory.confirm() == []
        self.erased.add(name)
        names, image = next((each for each in self.messages if name in each[0]), ({name}, None))
        # A note that was drawn from the message goes too, even if it has been reworded since.
        drawn = names | {new for new, first in self.reworded.items() if first in names}
        may_go = {("said", name), ("image", image), *self.in_notes(drawn)}
        assert before - self.everything() <= may_go
        return may_go

    def finish(self):
        """With every change undone, all that was said or typed and not erased is there."""
        while self.agent.memory.undo():
            self.check_erased()
        held = self.held()
        for names, image in self.messages:
            assert {("said", name) for name in names - self.erased} <= held
            if image:
                assert (("image", image) in held) == names.isdisjoint(self.erased)
            for name in names:
                hits = self.agent.memory.search(name)
                assert any(name in hit.text.lower() for hit in hits) == (name not in self.erased)
        assert self.in_notes(self.by_hand - self.erased) <= held

    def check_erased(self):
        images = [image for names, image in self.messages if image and names & self.erased]
        cached = {p: p.read_bytes() for p in self.storage.cache_dir.rglob("*") if p.is_file()}
        for path, data in (self.files() | cached).items():
            assert not names_in(data) & self.erased and data not in images, path

    def files(self):
        return {path: self.storage.read(path) or b"" for path in self.storage.list(hidden=True)}

    def held(self, *, with_history=False):
        held = set()
        for path, data in self.files().items():
            if with_history and path.startswith(".history/"):
                path = path.split("/", 3)[-1]
            if path.startswith("sessions/") and path.endswith(".png"):
                held.add(("image", data))
            elif path.startswith("sessions/") and path.endswith("/chat.md"):
                held |= {("said", name) for name in names_in(data)}
            elif is_note_file(path):
                held |= self.in_notes(names_in(data))
        return held

    def everything(self):
        return self.held(with_history=True)

    def in_notes(self, names):
        return {("note", name) for name in names}

    def some_note(self):
        notes = self.agent.memory.notes()
        return self.chance.choice(notes) if notes else None

    def new_name(self):
        letters = "".join(self.chance.choices("bcdfgklmnprtv", k=6))
        return f"{self.chance.choice(['zq', 'жщ'])}{letters}x"


@pytest.mark.parametrize("seed", range(4))
def test_erased_text_is_in_no_byte_and_nothing_else_is_lost(seed, location, opened):
    with ExitStack() as stack:
        life = Life(seed, location, opened(location), stack)
        for _ in range(STEPS):
            life.step()
        life.finish()
    life.check_erased()
    assert life.erased and life.taken["clear"]
