import pytest
from hypothesis import given, strategies as st

from context_agent import ContextAgentWarning, Memory, StoreError
from context_agent.store.formats.document import decode, decode_again

PAGES = [
    ("cp1252", "Zoë takes crème brûlée"),
    ("cp1252", "café"),
    ("cp1252", "It costs 5 € – “cheap”"),
    ("cp1250", "Mój dentysta mieszka w Łodzi"),
    ("cp1250", "Kőbányán lakom, hétfőn megyek"),
    ("cp1251", "Я живу в Москве"),
    ("koi8_r", "Мой стоматолог принимает по пятницам"),
    ("cp1253", "Μένω στην Αθήνα"),
    ("cp1254", "Diş hekimim İstanbul'da yaşıyor"),
    ("cp1255", "אני גר בתל אביב"),
    ("cp1256", "أعيش في القاهرة"),
    ("cp874", "ฉันอยู่ที่กรุงเทพ"),
    ("cp932", "駅の近くの歯医者へ行きます"),
    ("gb18030", "我经常去杭州看牙医"),
    ("cp949", "금요일에 치과에 갑니다"),
    ("cp950", "我經常去台北看牙醫"),
    ("utf-16-le", "我经常去杭州看牙医" * 40),
    ("utf-16-be", "Zoë"),
    ("utf-32", "Zoë"),
]
UNSURE = "# NOTES\n\n- [ ] čaj\n".encode("cp1250")


def saved(root, raw, name="NOTES.md"):
    root.mkdir(exist_ok=True)
    (root / name).write_bytes(raw)
    return Memory(root)


@pytest.mark.parametrize(("encoding", "words"), PAGES, ids=[page for page, _ in PAGES])
def test_a_file_is_read_and_added_to_in_its_own_encoding(root, encoding, words):
    memory = saved(root, f"# NOTES\r\n\r\n* {words}\r\n".encode(encoding))
    memory.remember(f"2: {words}")
    assert [note.text for note in memory.notes()] == [words, f"2: {words}"]
    text = (root / "NOTES.md").read_bytes().decode(encoding)
    assert text.startswith(f"# NOTES\r\n\r\n* {words}\r\n* 2: {words} <!-- ")
    assert text.endswith("-->\r\n")


def test_text_that_does_not_fit_converts_the_file_and_keeps_a_copy(root):
    memory = saved(root, raw := "- café\r\n".encode("cp1252"))
    with pytest.warns(ContextAgentWarning, match="NOTES.md: converted from cp1252") as caught:
        memory.remember("牙医")
    assert (root / "NOTES.md").read_bytes().decode().startswith("- café\r\n- 牙医")
    assert (root / str(caught[0].message).rpartition(" ")[2]).read_bytes() == raw
    memory.undo()
    assert (root / "NOTES.md").read_bytes() == raw


def test_an_unsure_guess_is_reported_and_never_written_down(root):
    with pytest.warns(ContextAgentWarning, match="TODO.md:3: not UTF-8, and read as"):
        memory = saved(root, UNSURE, "TODO.md")
        memory.done(memory.todos()[0].text)
        memory.todo("牙医 é")
        assert memory.todos()[1].text == "牙医 é"
    assert (root / "TODO.md").read_bytes().startswith(UNSURE.replace(b"[ ]", b"[x]"))


def test_a_line_added_in_a_code_page_leaves_the_utf8_around_it_alone():
    raw = "- Zoë\n".encode() + "- crème brûlée\n".encode("cp1252") * 9
    assert decode("a.md", raw).text == "- Zoë\n" + "- crème brûlée\n" * 9


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_addition_after_a_character_torn_by_a_crash_is_whole(encoding):
    whole = "Hello, 牙医😀".encode(encoding)
    for length in range(len(whole) - 10, len(whole)):
        document = decode("a.md", torn := whole[:length])
        grown = decode("a.md", torn + document.encode_addition("\n\nЖ é\n"))
        assert grown.text.endswith("\n\nЖ é\n")
        assert not grown.binary_line


@given(st.binary(max_size=30), st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf", b"- "]))
def test_any_file_that_may_be_rewritten_encodes_back_to_its_bytes(body, start):
    document = decode("a.md", start + body)
    assert document.binary_line or document.encode(document.text) == start + body


@pytest.mark.parametrize("added", ["- Milk\n", "- Milk\r\n"], ids=["odd", "even"])
@pytest.mark.parametrize(("own", "shell"), [("utf-8", "utf-16-le"), ("utf-16", "utf-8")])
def test_a_line_that_a_shell_adds_in_another_width_is_read_and_reported(root, own, shell, added):
    raw = "# NOTES\n\n- Tea\n".encode(own) + added.encode(shell)
    with pytest.warns(ContextAgentWarning, match="NOTES.md:4: binary content"):
        memory = saved(root, raw)
        assert [note.text for note in memory.notes()] == ["Tea", "Milk"]
        with pytest.raises(StoreError, match="Save it as UTF-8"):
            memory.remember("Honey")
    assert (root / "NOTES.md").read_bytes() == raw
    grown = raw + decode("a.md", raw).encode_addition("\n\nZoë\n")
    assert decode("a.md", grown).text.split()[-3:] == ["-", "Milk", "Zoë"]


def test_utf16_whose_letters_hold_the_byte_of_a_line_end_is_text():
    text = "# NOTES\n\n- 早上好\n- હું અમદાવાદમાં રહું છું\n- ਸਤਿ ਸ੍ਰੀ ਅਕਾਲ"
    document = decode("a.md", text.encode("utf-16"))
    assert (document.text, document.problems()) == (text, [])


@pytest.mark.parametrize("words", ["Réunion à 9h", "à faire", "3 × 4 m²"])
def test_a_few_accents_are_not_taken_for_cyrillic(words):
    assert decode("a.md", f"- {words}\n".encode("cp1252")).text == f"- {words}\n"


@pytest.mark.parametrize(
    "added", [b"three\n", b"<<<<<<< ours\n", b"caf\xe9\n", b"crlf\r\n", b"end"]
)
def test_decoding_only_what_was_added_gives_the_same_document(added):
    old = b"one\ntwo\n"
    assert decode_again(decode("a.md", old), "a.md", old + added) == decode("a.md", old + added)
