import pytest
from hypothesis import given, strategies as st

from context_agent import ContextAgentWarning, Memory, ScriptedModel, StoreError
from context_agent.store.formats.document import decode

PAGES = [
    ("cp1252", "Zoë takes crème brûlée"),
    ("cp1252", "It costs 5 € – “cheap”"),
    ("cp1250", "Mój dentysta mieszka w Łodzi"),
    ("cp1250", "Kőbányán lakom, hétfőn megyek"),
    ("cp1251", "Я живу в Москве"),
    ("cp866", "Ключи лежат на кухне"),
    ("cp850", "Die Bäckerei öffnet früh"),
    ("cp852", "Sąsiad pożyczył drabinę"),
    ("euc_jp", "土曜日は図書館で勉強します"),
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
CHAT = "sessions/main/chat.md"
UNSURE = "# NOTES\n\n- [ ] дача\n".encode("cp1251")


def saved(root, raw, name="NOTES.md"):
    root.mkdir(exist_ok=True)
    (root / name).write_bytes(raw)
    return Memory(root)


@pytest.mark.filterwarnings("ignore:.*which may be wrong")  # one line is little to go by
@pytest.mark.parametrize(("encoding", "words"), PAGES, ids=[page for page, _ in PAGES])
def test_a_file_is_read_and_added_to_in_its_own_encoding(root, encoding, words):
    memory = saved(root, f"# NOTES\r\n\r\n* {words}\r\n".encode(encoding))
    memory.remember(f"2: {words}")
    assert [note.text for note in memory.notes()] == [words, f"2: {words}"]
    text = (root / "NOTES.md").read_bytes().decode(encoding)
    assert text.startswith(f"# NOTES\r\n\r\n* {words}\r\n* 2: {words} <!-- ")
    assert text.endswith("-->\r\n")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "Frau Jäger wohnt in Lübeck"),
        ("cp1252", "Bake at 180°C"),
        ("cp1252", "We don’t ski"),
        ("cp1250", "Call Paweł about Świnoujście"),
        ("cp1251", "Grandmother calls me солнышко"),
        ("cp866", "The sign says выход"),
        ("cp932", "Order the おにぎり again"),
    ],
)
@pytest.mark.parametrize("plain_lines", [5, 2000])
def test_a_few_foreign_words_are_read_among_english_lines(plain_lines, encoding, words):
    text = "- The boiler was serviced in the autumn\n" * plain_lines + f"- {words}\n"
    assert decode("a.md", text.encode(encoding)).text == text


def test_a_line_that_a_shell_added_in_its_code_page_garbles_no_other(root):
    raw = "- Zoë lives in 東京\n".encode() + "- Frau Jäger wohnt in Lübeck\n".encode("cp1252")
    with pytest.warns(ContextAgentWarning, match="NOTES.md:2: not UTF-8"):
        memory = saved(root, raw)
        memory.remember("Très bien")
        texts = [note.text for note in memory.notes()]
    assert texts == ["Zoë lives in 東京", "Frau Jäger wohnt in Lübeck", "Très bien"]
    assert (root / "NOTES.md").read_bytes().startswith(raw + "- Très bien".encode())


@pytest.mark.filterwarnings("ignore:.*which may be wrong")
@pytest.mark.parametrize("added", ["Grüße", "牙医", "Łódź", "привет"])
@pytest.mark.parametrize(("encoding", "word"), [("cp1251", "дача"), ("cp1250", "Łódź")])
def test_a_doubtful_reading_never_changes_the_bytes_that_are_there(root, encoding, word, added):
    memory = saved(root, raw := f"- Ask about {word}\n".encode(encoding))
    memory.remember(added)
    assert memory.notes()[-1].text == added
    assert (root / "NOTES.md").read_bytes().startswith(raw)


def test_text_that_does_not_fit_converts_the_file_and_keeps_a_copy(root):
    memory = saved(root, raw := "- crème brûlée\r\n".encode("cp1252"))
    with pytest.warns(ContextAgentWarning, match="NOTES.md: converted from cp1252") as caught:
        memory.remember("牙医")
    assert (root / "NOTES.md").read_bytes().decode().startswith("- crème brûlée\r\n- 牙医")
    assert (root / str(caught[0].message).rpartition(" ")[2]).read_bytes() == raw
    memory.undo()
    assert (root / "NOTES.md").read_bytes() == raw


def test_an_unsure_guess_is_reported_and_its_lines_keep_their_bytes(root):
    with pytest.warns(ContextAgentWarning, match="TODO.md:3: not UTF-8, and read as"):
        memory = saved(root, UNSURE, "TODO.md")
        memory.todo("Buy milk")
    assert (root / "TODO.md").read_bytes().startswith(UNSURE + b"- [ ] Buy milk")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_addition_after_a_character_torn_by_a_crash_is_whole(encoding):
    whole = "Hello, 牙医😀".encode(encoding)
    for length in range(len(whole) - 10, len(whole)):
        document = decode(CHAT, torn := whole[:length])
        grown = decode(CHAT, torn + document.encode_addition("\n\nЖ é\n"))
        assert grown.text.endswith("\n\nЖ é\n")
        assert grown.text.startswith("Hello") and not grown.problems()


@pytest.mark.parametrize("path", [CHAT, f".history/0001/before/{CHAT}", ".history/input.jsonl"])
def test_a_torn_character_garbles_nothing_else_in_a_file_of_ours(path):
    raw = "Grüße \ufffd aus 東京".encode()[:-1] + "\n\nZoë\n".encode()
    assert decode(path, raw).text == "Grüße \ufffd aus 東\ufffd\n\nZoë\n"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_transcript_that_an_editor_saved_keeps_its_encoding(root, make_agent, encoding):
    (root / CHAT).parent.mkdir(parents=True)
    (root / CHAT).write_text("## user\n\nThe crème brûlée was for Zoë.\n", encoding)
    make_agent(model := ScriptedModel("Très bien")).chat("And the purée?")
    assert "The crème brûlée was for Zoë." in model.prompts[0]
    assert (root / CHAT).read_text(encoding).endswith("Très bien\n\n")


@given(st.binary(max_size=30), st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf", b"- "]))
def test_any_file_that_may_be_rewritten_encodes_back_to_its_bytes(body, start):
    document = decode("a.md", start + body)
    assert document.binary_line or document.encode(document.text) == start + body


@pytest.mark.parametrize("added", ["- Milk\n", "- Milk\r\n"])
def test_a_line_that_powershell_adds_in_utf16_is_read_and_reported(root, added):
    raw = b"# NOTES\n\n- Tea\n" + added.encode("utf-16-le")
    with pytest.warns(ContextAgentWarning, match="NOTES.md:4: binary content"):
        memory = saved(root, raw)
        assert [note.text for note in memory.notes()] == ["Tea", "Milk"]
        with pytest.raises(StoreError, match="Save it as UTF-8"):
            memory.remember("Honey")
    assert (root / "NOTES.md").read_bytes() == raw


def test_utf16_whose_letters_hold_the_byte_of_a_line_end_is_text():
    text = "# NOTES\n\n- 早上好\n- હું અમદાવાદમાં રહું છું\n- ਸਤਿ ਸ੍ਰੀ ਅਕਾਲ"
    document = decode("a.md", text.encode("utf-16"))
    assert (document.text, document.problems()) == (text, [])


@pytest.mark.parametrize(
    "text", ["%PDF-1.7 is a header, né?", "- \x1b[31mred\x1b[0m", "~{<:Ky2;~}"]
)
def test_utf8_that_looks_like_another_format_is_text(text):
    document = decode("a.md", text.encode())
    assert (document.text, document.problems()) == (text, [])
