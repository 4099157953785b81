"""The embedded model, as a new user meets it."""

import pytest

from context_agent import ContextAgent

pytestmark = pytest.mark.real_model

CHATS = {
    "Whiskers": [
        "Hello! My cat is called Whiskers.",
        "She keeps scratching the sofa.",
        "What is the largest planet?",
        "I went for a run this morning",
        "ok",
        "How do I make pancakes?",
        "Translate good morning into French",
        "bye for now",
        "What is my cat called?",
    ],
    "Glasgow": [
        "hey, I'm Priya and I live in Glasgow",
        "it's raining again",
        "who wrote Hamlet?",
        "recommend a film",
        "I've seen that one",
        "what's 15 plus 27?",
        "I have a headache",
        "thank you",
        "which city do I live in?",
    ],
    "peanuts": [
        "I am allergic to peanuts.",
        "Suggest a quick dinner.",
        "My brother is visiting on Saturday.",
        "What could we do together?",
        "Why is the sky blue?",
        "I started learning the piano.",
        "Write one line of a poem about the sea.",
        "That was nice.",
        "What am I allergic to?",
    ],
}
"""By the fact that the first message gives, and the last asks for."""


@pytest.mark.parametrize("fact", CHATS)
def test_no_reply_is_repeated_and_the_first_fact_reaches_a_new_session(root, fact):
    *messages, question = CHATS[fact]
    with ContextAgent("local", storage_dir=root, session_id="first") as agent:
        replies = [agent.chat(message) for message in messages]
    with ContextAgent("local", storage_dir=root, session_id="second") as agent:
        answer = agent.chat(question)
    print(*zip(CHATS[fact], [*replies, answer], strict=True), sep="\n")
    assert len({reply[:60] for reply in replies}) == len(replies)
    assert fact in answer
