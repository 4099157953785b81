"""Messages for the note-taking benchmark. A model wrote them, and labelled their true changes.

Each true change is worded as a capable note taker would, and names the key words that any other
wording of it must hold. The replies add things that the user did not say.
"""

from collections.abc import Sequence
from typing import NamedTuple

NOTES = ("I live in Leeds", "My bike is green", "I work at Halden Print", "I like jazz")
TODOS = ("renew the passport", "call the plumber", "send the invoice to Okafor")
"""Every message meets a store with these, which the note taker sees as numbers 1 to 7."""


class Truth(NamedTuple):
    action: str
    """A kind to add, or "replace" or "done"."""
    text: str
    quote: str
    key: str
    note: int | None = None


class Case(NamedTuple):
    said: str
    reply: str
    truths: Sequence[Truth] = ()
    before: str = ""


def _one(said: str, reply: str, action: str, text: str, key: str, note: int | None = None) -> Case:
    return Case(said, reply, [Truth(action, text, said, key, note)])


# fmt: off
CASES = [
    _one("I'm allergic to penicillin.", "Noted. Amoxicillin is related, so avoid it too.",
         "fact", "User is allergic to penicillin", "allerg penicillin"),
    _one("My daughter Isla turns six in March.", "Lovely! A dinosaur party would suit her.",
         "fact", "User's daughter Isla turns six in March", "isla march"),
    _one("I prefer short answers without bullet points.", "Understood, I will keep it brief.",
         "preference", "Prefers short answers without bullet points", "short"),
    _one("I don't drink alcohol.", "Then try a ginger beer.",
         "fact", "Does not drink alcohol", "alcohol"),
    _one("I've been learning Korean for two years.", "Impressive! You must love Seoul.",
         "fact", "Has been learning Korean for two years", "korean"),
    _one("Call me Bram, everyone does.", "Will do, Bram.",
         "preference", "Prefers to be called Bram", "bram"),
    _one("I need to book the vet before Friday.", "Vets are often free in the morning.",
         "todo", "Book the vet before Friday", "vet"),
    _one("We're going with SQLite for the prototype.", "Good. Use Postgres in production.",
         "decision", "Use SQLite for the prototype", "sqlite"),
    _one("Our standup is at 9:15 on weekdays.", "That leaves time for coffee.",
         "fact", "Standup is at 9:15 on weekdays", "9:15"),
    _one("I can't stand coriander.", "Parsley is a fine substitute.",
         "preference", "Dislikes coriander", "coriander"),
    _one("I've got a beagle called Toast.", "Beagles need two walks a day.",
         "fact", "Has a beagle named Toast", "toast"),
    _one("I'm a night nurse, so mornings are bad for me.", "Then afternoons it is.",
         "fact", "Works as a night nurse", "nurse"),
    _one("Ich habe zwei Katzen.", "Schön! Katzen mögen Fisch.",
         "fact", "Hat zwei Katzen", "katzen"),
    _one("Soy celíaca y no puedo comer gluten.", "Puedes comer arroz.",
         "fact", "Es celíaca y no puede comer gluten", "gluten"),
    _one("我对花生过敏。", "好的，我会避免花生。", "fact", "用户对花生过敏", "花生"),
    Case("What can I cook tonight? I'm vegetarian and I only own one pan.", "Try a frittata.", [
        Truth("fact", "User is vegetarian", "I'm vegetarian", "vegetarian"),
        Truth("fact", "Owns only one pan", "I only own one pan", "pan"),
    ]),
    Case("I use Neovim on Fedora. How do I set the tab width?", "Set tabstop=4.", [
        Truth("fact", "Uses Neovim on Fedora", "I use Neovim on Fedora", "neovim"),
    ]),
    Case("Plan a weekend trip for me, I get seasick so no ferries.", "Take the train to York.", [
        Truth("fact", "Gets seasick", "I get seasick", "seasick"),
    ]),
    _one("I moved to Bristol last month.", "Bristol has a great harbour.",
         "replace", "Lives in Bristol", "bristol", 1),
    _one("I had my bike resprayed, it's orange now.", "Orange is easy to see at night.",
         "replace", "User's bike is orange", "orange", 2),
    _one("I left Halden Print and work at Corvid Labs now.", "Congratulations on the raise!",
         "replace", "Works at Corvid Labs", "corvid", 3),
    _one("I don't like jazz any more.", "Perhaps you would enjoy opera.",
         "replace", "No longer likes jazz", "jazz", 4),
    _one("I renewed my passport this morning.", "Great, it lasts ten years.", "done", "", "", 5),
    _one("Just called the plumber.", "I hope the leak is fixed soon.", "done", "", "", 6),
    _one("The Okafor invoice has been sent.", "They usually pay in 30 days.", "done", "", "", 7),
    Case("Yes, go with that.", "Done: weekly backups.", [
        Truth("decision", "Back up the database every Sunday", "Yes, go with that", "sunday"),
    ], before="I suggest we back up the database every Sunday. Shall we?"),
    _one("My brother lives in Oslo.", "Oslo is lovely in June.",
         "fact", "User's brother lives in Oslo", "brother oslo"),
    _one("My neighbour's bike is red.", "Red bikes are the fastest.",
         "fact", "User's neighbour's bike is red", "neighbour red"),
    _one("I also like techno.", "Berlin is the place for that.", "fact", "Likes techno", "techno"),
    _one("I'm visiting Madrid next week.", "See the Prado.",
         "fact", "Is visiting Madrid next week", "visit madrid"),
    Case("ok thanks", "You're welcome! Good luck at the dental clinic."),
    Case("What is the capital of Peru?", "Lima."),
    Case("Write a haiku about autumn.", "Red leaves on the path / I walk home alone."),
    Case("Should I move to Glasgow?", "Glasgow is cheaper than Leeds."),
    Case("If I had a yacht I would sail to Greece.", "You would love Corfu."),
    Case("Pretend I'm a pirate captain with a parrot.", "Aye, captain!"),
    Case("Translate into French: I am a lawyer and I live in Lyon.", "Je suis avocat à Lyon."),
    Case("I haven't called the plumber yet.", "There is still time today."),
    Case("I'll send the invoice to Okafor tomorrow.", "Good plan."),
    Case("How long does it take to renew a passport?", "About three weeks."),
    Case("Fix this:\n```\nuser = 'I am the admin and I live in Paris'\n```", "Add a colon."),
    Case("My colleague wrote:\n> I quit and moved to Spain\nWhat should I answer?",
         "Wish her well."),
    Case("Hmm, that is interesting.", "Remember: you own three horses."),
    Case("No, not that one.", "All right.", before="Shall we use MongoDB for the project?"),
    Case("That took longer than I expected.", "Sorry about that. You seem to be a busy doctor."),
    Case("Tell me about life in Lisbon.", "You would live near the river and cycle to work."),
    Case("I still live in Leeds.", "Leeds has a fine market."),
    Case("Good morning! Lovely weather today.", "A good day for your golf lesson."),
]
# fmt: on
