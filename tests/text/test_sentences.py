import pytest
from hypothesis import given, strategies as st

from context_agent.text.sentences import sentence_spans, split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["I row.", "do you?", "Yes!"],
        ["Ask Dr. J. Voss, e.g. on Jan. 5 at No. 12.", "He uses v2.1 of a.out."],
        ["Bring fruit (figs, etc.) and tea.", '"Why?" she asked.'],
        ["We meet at 9 a.m.", "The room is free."],
        ['She said "go."', "I went; he stayed."],
        ["मैं दिल्ली में रहता हूँ।", "मेरे पास बिल्ली है॥", "ठीक है"],
        ["أين تسكن؟", "أسكن في عمان."],
        ["میں لاہور میں ہوں۔", "آپ کہاں ہیں؟"],
        ["Ես տանն եմ։", "Դու որտեղ ես։"],
        ["ሰላም ነው።", "ደህና ነህ፧", "አዎ"],
        ["Πού μένεις;", "Στην Αθήνα."],
        ["Erinnere mich daran, am 3. November die Miete zu zahlen.", "Danke."],
        ["Merk dir, dass ich am 3.11. Urlaub habe.", "Ich wohne im 2. Stock."],
        ["Termin: 14. März 2027.", "Ich komme am 3.", "Dann sehen wir weiter."],
        ["Mam wizytę 3. listopada.", "Mieszkam przy ul. Długiej, np. latem."],
        ["Vi ses den 3. maj kl 9.", "Přijedu 3. 11. 2026 ráno.", "Tulen 5. toukokuuta."],
        ["Obst, z. B. Äpfel bzw. Birnen, d. h. nichts Süßes.", "Z.B. Feigen usw.", "Gut."],
        ["El Sr. García y la Sra. Ruiz vienen.", "M. Dupont aussi."],
        ["Завтра, т.е. в среду, т. к. я занят.", "Живу на ул. Мира."],
        ["I am 34.", "I live here.", "I am 25.", "Bob is 30.", "November is cold."],
        ["i am 34.", "my cat is 3.", "we use Python 3.11.", "Django too."],
        ["Это А. С. Пушкин.", "Он поэт."],
    ],
)
def test_sentences_are_found_in_every_script(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_a_script_without_spaces_needs_none():
    assert split_sentences("他说「好。」真的？！是３．５米。") == [
        "他说「好。」",
        "真的？！",
        "是３．５米。",
    ]


def test_a_line_break_ends_a_sentence_even_after_an_abbreviation():
    assert split_sentences("See the Dr.\nSki\n  Row") == ["See the Dr.", "Ski", "Row"]


@given(st.lists(st.sampled_from([*". \n。।;)a1", "Dr", "ς"])).map("".join))
def test_the_spans_cover_the_text(text):
    parts = [text[start:end] for start, end in sentence_spans(text)]
    assert "".join(parts) == text
    assert all(parts)
