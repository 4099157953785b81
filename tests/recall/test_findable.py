"""Text is found however it was written down, and however much else shares its words."""

import json
import random
import string
from datetime import date
from itertools import chain

import pytest

from context_agent.messages import Message
from context_agent.prompt.excerpts import pack_excerpts


@pytest.mark.parametrize(
    ("value", "query"),
    [
        ("Besançon", "Besançon"),
        ("Besançon", "besancon"),
        ("Москва", "Москве"),
        ("明天去北京开会" * 30 + "记得带护照" + "明天去北京开会" * 30, "护照"),
        ("launch 🚀", "🚀"),
        ("hammer\nchisel", "chisel"),
        ("hammer\r\n\tchisel", "chisel"),
        (json.dumps({"inner": "hammer\nchisel à Besançon"}), "chisel"),
        (json.dumps({"inner": "Besançon"}), "Besançon"),
        ("D:\\reports\\november", "november"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_word_in_json_is_found(say, found, value, query):
    say("Look it up.", json.dumps({"value": value}))
    assert len(found(query)) == 1


def test_a_windows_path_keeps_its_letters(say, found):
    say(r"It is in C:\temp\receipts\new")
    assert found("receipts") == found("temp") == [r"It is in C:\temp\receipts\new"]


@pytest.mark.parametrize("length", [44, 60, 76, 80])
@pytest.mark.parametrize("extra", ["", "-_", "/"])
def test_an_id_in_a_long_list_is_found(say, found, length, extra):
    chance, letters = random.Random(length), string.ascii_letters + string.digits + extra
    ids = ["".join(chance.choices(letters, k=length)) for _ in range(40)]
    say("\n".join(ids))
    assert ids[23] in found(ids[23])[0]


@pytest.mark.parametrize("typo", ["irrevelant", "irreelvant", "irrelveant"])
def test_letters_in_the_wrong_order_are_forgiven(say, found, typo):
    say("The deposit is irrelevant.")
    assert found(typo) == ["The deposit is irrelevant."]


SAID = "My cousin rang about several things. The pension transfer has to be signed by Ottilie."
WORDS = "form fund rate limit clause annex period notice member scheme levy bonus"


def filler(number):
    return " ".join(random.Random(number).sample(WORDS.split(), 4))


@pytest.fixture(params=[{}, {"with_neighbours": True, "limit": 25}], ids=["search", "prompt"])
def is_found(request, say, found):
    say(SAID, session="told", on="2025-01-05")
    return lambda: SAID in found("pension transfer", **request.param)


def test_a_title_does_not_crowd_out_what_was_said(root, is_found):
    (root / "Pension transfer.md").write_text("\n\n".join(map(filler, range(600))))
    assert is_found()


def test_nor_does_a_folders_name(root, is_found):
    (root / "Pension transfer").mkdir()
    for n in range(100):
        (root / f"Pension transfer/part {n}.md").write_text(filler(n))
    assert is_found()


def test_nor_does_a_title_crowd_out_another_document(root, found):
    (root / "Pension transfer.md").write_text("\n\n".join(map(filler, range(500))))
    (root / "Diary.md").write_text(SAID)
    assert SAID in found("pension transfer")


def test_nor_does_tool_output(say, is_found):
    outputs = (f"pension transfer {filler(n)}: transfer of pension" for n in range(60))
    say(*(Message("tool", output, name="grep", tool_call_id="c") for output in outputs))
    assert is_found()


def test_nor_does_a_scheduled_job(say, is_found):
    runs = [(f"Poll pension transfer {n:x}7", f"Transfer: {filler(n)}") for n in range(400)]
    say(*chain.from_iterable(runs))
    assert is_found()


def test_a_crowd_is_still_recalled_whole(say, found):
    say(*(f"The meter reads {4000 + n}." for n in range(120)))
    assert len(found("meter", with_neighbours=True, limit=500)) == 120


FUNGI = "Edible:\n- Cep\n\nDeadly, never pick:\n" + "".join(
    f"- Fungus f{n}, which grows under beeches and oaks in autumn\n" for n in range(30)
)
PRICES = "Compared below.\n\n| Yarn | Euros a kilo |\n|---|---|\n" + "".join(
    f"| Yarn y{n}, spun from the fleece of upland sheep | {n + 20} |\n" for n in range(30)
)


@pytest.mark.parametrize(
    ("text", "word", "lead"),
    [(FUNGI, "f27", "…Deadly, never pick: …- "), (PRICES, "y27", "…| Yarn | Euros a kilo | …| ")],
    ids=["list", "table"],
)
def test_the_rest_of_a_list_keeps_its_lead_in(say, found, text, word, lead):
    say("Which?", text)
    assert found(word)[0].startswith(lead)


@pytest.mark.parametrize(
    "text",
    [FUNGI, PRICES, " ".join(f"Yarn and fungus, take {n}." for n in range(70))],
    ids=["list", "table", "prose"],
)
def test_a_message_that_is_recalled_whole_reads_as_it_was_written(say, recall, text):
    say("Which?", text)
    hits = recall.search("fungus yarn", with_neighbours=True, limit=50)
    hits = [hit for hit in hits if hit.role == "assistant"]
    block, _ = pack_excerpts(hits, 10_000, len, date(2026, 3, 3))
    assert len(hits) > 2
    assert "assistant: " + text.strip().replace("\n\n", "\n").replace("\n", "\n ") in block
