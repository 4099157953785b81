import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, strategies as st

from context_agent.recall.bm25 import Ranker
from context_agent.text.terms import LONGEST_TERM, forget_words, terms

FOUND = [
    ("delivery", "Deliveries come at noon"),
    ("buy", "I bought a kettle"),
    ("zoe", "Zoë rang"),
    ("Zoë", unicodedata.normalize("NFD", "ZOË's parcel")),
    ("strasse", "in der Hauptstadt, Straße 5"),
    ("lodz", "a train to Łódź"),
    ("istanbul", "İSTANBUL"),
    ("ecole", "devant l’école"),
    ("牙医", "下周三去杭州看牙医"),
    ("猫", "我养了一只猫"),
    ("wifi", "酒店的ＷｉＦｉ很慢"),
    ("コーヒー", "毎朝ｺｰﾋｰを飲みます"),
    ("학교", unicodedata.normalize("NFD", "내일 학교에서 만나요")),
    ("หมอฟัน", "พรุ่งนี้ไปหาหมอฟันที่เชียงใหม่"),
    ("किताब", "मैंने दो किताबें खरीदीं"),
    ("книга", "Я купила две книги"),
    ("елка", "Ёлку поставили вчера"),
    ("كتاب", "قرأت الكِتَاب أمس"),
    ("שלום", "שָׁלוֹם לכולם"),
    ("καφες", "Ο ΚΑΦΈΣ κρύωσε"),
    ("build-v2.1", "Shipped build-v2.1."),
    ("v2.1", "Shipped build-v2.1."),
    ("C++", "It is written in C++, sadly"),
    ("order_id", "SELECT order_id FROM t"),
    ("order_id", "call getOrderId()"),
    ("QX-4471", "code: qx-4471"),
    ("qx4471", "code: QX-4471"),
    ("4471", "code: QX-4471"),
    ("cooperate", "co\xadoperate"),
    ("Who is Will?", "My brother Will rang"),
    ("IT", "ask the IT desk"),
    ("🐝", "my hobby🐝"),
]
OTHER = "Nothing of interest."


@pytest.mark.parametrize(("query", "text"), FOUND)
def test_it_is_found_in_transcripts_documents_and_small_collections(query, text, say, root, recall):
    say(text, OTHER)
    (root / "extra.md").write_text(f"- {OTHER}\n- {text}\n", encoding="utf-8")
    assert {hit.place for hit in recall.search(query)} == {"sessions/a/chat.md:5", "extra.md:2"}
    assert [index for index, _ in Ranker([OTHER, text]).rank(query)] == [1]


@pytest.mark.parametrize(
    ("one", "other"), [("C++", "C#"), ("C++", "C"), ("2.1", "21"), ("काल", "कुल"), ("мой", "мои")]
)
def test_different_words_stay_apart(one, other):
    assert terms(one) != terms(other)


def test_stop_words_give_no_terms():
    assert terms("What didn't you do with it? I'm... 的 и في") == []


@given(st.text(st.characters()) | st.text("aB1_-.'’+#\u0301\u0e31牙 "))
def test_any_text_gives_terms_that_can_be_stored(text):
    assert all(term.encode() for term in terms(text))


@pytest.mark.parametrize("unit", ["a", "a-", "a'", "aB", "_", "\u0301\u0323", "牙", "1."])
def test_a_huge_word_gives_only_short_terms(unit):
    assert max(map(len, terms("x" + unit * 30_000))) <= LONGEST_TERM


def test_threads_get_the_same_terms():
    texts = [f"running{n}ly книгами{n} deliveries" for n in range(400)]
    expected = list(map(terms, texts))
    forget_words()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(terms, texts)) == expected
