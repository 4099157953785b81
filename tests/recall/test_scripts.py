import unicodedata

import pytest

from context_agent.recall.bm25 import Ranker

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
