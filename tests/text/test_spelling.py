import pytest

from context_agent.recall.bm25 import Ranker


def finds(query, text):
    return bool(Ranker([text, "Something unrelated"]).rank(query))


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("Rechnung", "Die Rechnungen liegen im Flur."),
        ("Where are the Rechnungen?", "I paid the Rechnung"),
        ("Haus", "Zwei Häuser gekauft"),
        ("Kraków", "Mieszkam w Krakowie"),
        ("Warszawie", "Warszawa jest duża"),
        ("cheval", "Les chevaux sont dans le pré"),
        ("lápiz", "Los lápices del colegio"),
        ("fattura", "Le fatture sono nel cassetto"),
        ("reunião", "As reuniões da semana"),
        ("fiets", "De fietsen staan in het schuurtje"),
        ("bil", "Bilarna står på gatan"),
        ("Istanbul", "İstanbulda yaşıyorum"),
        ("Budapest", "Budapesten lakom"),
    ],
)
def test_a_word_finds_its_other_forms(query, text):
    assert finds(query, text)


@pytest.mark.parametrize(
    "query",
    ["physiotherapsit", "physioterapist", "physiotherrapist", "physiotherapust", "hpysiotherapist"],
)
def test_a_typo_is_forgiven(query):
    assert finds(query, "My physiotherapist is Dr Lund.")


@pytest.mark.parametrize(
    ("query", "text"),
    [("dentst", "The dentist"), ("recieve", "I received it"), ("паспотр", "Паспорт в столе")],
)
def test_a_typo_is_forgiven_in_shorter_words_and_other_scripts(query, text):
    assert finds(query, text)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("planet", "The plan for the plant"),
        ("plan", "I like planes"),
        ("car", "Take care"),
        ("bread", "We need a break"),
        ("cooking", "I was looking"),
        ("Which party was it?", "Spare part"),
    ],
)
def test_another_english_word_is_no_near_spelling(query, text):
    assert not finds(query, text)


def test_a_word_that_the_collection_holds_is_not_corrected():
    ranked = Ranker(["Sign the contract", "Lost my contact lens"]).rank("contact")
    assert [number for number, _ in ranked] == [1]


def test_the_very_word_comes_before_another_form():
    ranked = Ranker(["Die Rechnungen sind da", "Die Rechnung ist da"]).rank("Rechnung")
    assert [number for number, _ in ranked] == [1, 0]
