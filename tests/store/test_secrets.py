import json

import pytest

from benchmarks.redaction_forms import FORMS, examples, leaks as is_partly_in
from context_agent import ScriptedModel, ToolCall
from context_agent.store.secrets.redaction import REDACTED, Redactor, redact

# Made of parts, so that no scanner takes this file for a leak.
BODY = "Zq7Lm2Xv9Rt4Kb8Nw3Hs6Yd1Fg5Jc0Pa7Ue2Vi4O"
KEY = f"sk-{BODY}"
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))


def leaks(root):
    paths = (path for path in root.rglob("*") if path.is_file())
    return [path for path in paths if BODY[:6].lower().encode() in path.read_bytes().lower()]


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        *(
            ("Use ", prefix + BODY, ".")
            for prefix in ("sk-", "sk-ant-api03-", "ghp_", "hf_", "xoxb-")
        ),
        ("(", "AKIA" + BODY[:16].upper(), ")"),
        ("密钥是", KEY, "。"),
        ('{"text": "a\\n', KEY, '"}'),
        ("", f"eyJ{BODY}.eyJ{BODY}.{BODY}", ""),
        ("postgresql://ada:", "p@ss:w0rd", "@db.example/x"),
        ("jdbc:postgresql://db/x?user=ada&password=", "tulip", "&ssl=true"),
        ("aws_secret_access_key = ", "/" + "aBc" * 13, "\n"),
        ('{"SecretAccessKey": "', "aBcD" * 10, '"}'),
        ("", "sk-" + "abcdefgh" * 4, " works"),
        ("Authorization: Bearer ", BODY, "\n"),
        ("export MY_API_KEY='", BODY, "'"),
        ('{"client_secret": "', BODY, '"}'),
        ("My API key is ", BODY, "."),
        ("Key:\n", f"{BEGIN}\n{BODY}\n{BODY}\nab==\n{END}", "\nBye"),
        ("", f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES,0F\n\n{BODY}\n{END}", ""),
        ('"', f"{BEGIN}\\n{BODY}\\n{BODY}\\n{END}", '\\n"'),
        ("Cut at the end: ", f"{BEGIN}\n{BODY}\n{BODY[:20]}", "\nWhy is that?"),
        ("Cut at the start:\n", f"{BODY}\n{BODY}\nab==\n{END}", ""),
        ("Cut short: ", "sk-proj-" + BODY[:8], ""),
        ("Wrapped: ", f"{KEY}\n{BODY}", "\nThanks"),
    ],
)
def test_a_secret_goes_and_its_surroundings_stay(before, secret, after):
    once = redact(before + secret + after)
    assert once == before + REDACTED + after == redact(once)


@pytest.mark.parametrize(
    "text",
    [
        "I rotate my API key monthly",
        "My password is incomprehensibilities",
        "The task-management-system-for-2025-planning and sk-learn-is-a-fine-library-v2",
        f"It starts with {BEGIN} and ends with {END}.",
        "https://example.org:8080/a@b and ssh://git@example.org and mailto:a@b.org",
        '["http://example.org:80","ada@example.org"]',
        "postgresql://ada:${PASSWORD}@db",
        "token = read_b2b_oauth2_token(path)",
        "secret_key = settings.DJANGO_SECRET_KEY_V2",
        "token: /run/secrets/k8s1/service-token",
        "commit 3f9a1c7e5b2d4f6a8c0e1b3d5f7a9c2e4b6d8f0a",
        "max_tokens=4096",
        "https://example.org/login?password={password}",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


def test_a_secret_reaches_the_model_in_its_turn_and_no_file(make_agent, root):
    def log_in(note: str, api_key: str) -> str:
        """Log in."""
        return "x " * 72 + KEY

    change = {"action": "add", "kind": "fact", "text": f"Has {BODY}", "quote": BODY}
    call = ToolCall("log_in", {"note": "x " * 68 + KEY, "api_key": BODY})
    model = ScriptedModel(
        [call, f"Your key is {KEY}"],
        notes=json.dumps([change]),
        summaries=f"They use {KEY}, and rotate the API key monthly.",
    )
    agent = make_agent(model, [log_in], keep_recent=0)
    agent.state.session.agent_state.set("key", KEY)
    agent.state.session.user_config["url"] = f"https://ada:{BODY}@example.org"
    agent.chat(f"I use token={BODY}. Remember that my key is {KEY}. I rotate my API key monthly")
    for command in (f"!todo revoke {KEY}", "!checkpoint", "!compact", "!search key", "!clear_todo"):
        agent.chat(command)
    agent.chat("What next?")
    agent.close()

    assert KEY in model.prompts[0] and BODY not in model.prompts[-1] + model.note_prompts[0]
    assert leaks(root) == []
    assert "I rotate my API key monthly" in (root / "sessions/main/chat.md").read_text()
    assert [note.text for note in agent.memory.notes()] == [f"my key is {REDACTED}"]
    assert agent.state.session.agent_state.get("key") == KEY


def test_a_secret_that_arrives_in_pieces_is_redacted(make_agent, root):
    def model(prompt):
        yield from ("Use s", "k-" + BODY[:9], BODY[9:])

    assert "".join(make_agent(model).stream("Which key?")) == f"Use {KEY}"
    assert leaks(root) == []


def test_redaction_can_be_turned_off(make_agent, root):
    make_agent(redact_secrets=False).chat(f"Is {KEY} valid?")
    assert root / "sessions/main/chat.md" in leaks(root)


@pytest.mark.parametrize("form", FORMS)
def test_no_generated_secret_is_left_in_any_form(form):
    for text, secret in examples(form, 60):
        stored = redact(text)
        assert not is_partly_in(secret, stored) and redact(stored) == stored, text


@pytest.mark.parametrize(
    "form",
    [
        "Mail fails after export SMTP_PASS=§, any idea why?",
        "AZURE_OPENAI_KEY=§",
        "DB_PASSWORD=§\nDB_HOST=localhost",
        "[db]\npassword = §\nport = 5432",
        "db:\n  password: §",
        'connect(user="ada", password="§")',
        'os.environ["X_API_KEY"] = "§"',
        'api_key: str = "§"',
        "**API key:** §",
        "api_key = “§”",
        "run --api-key § --verbose",
        "Server=db;Password=§;Encrypt=true",
        "AccountName=ada;AccountKey=§;EndpointSuffix=example.org",
        "postgresql://ada:§@db/shop",
    ],
)
@pytest.mark.parametrize("secret", ["Heron52moss", "tulips", "90210417", "ab/cd+9!x"])
def test_the_name_and_the_syntax_decide_however_plain_the_value_is(form, secret):
    assert redact(form.replace("§", secret)) == form.replace("§", REDACTED)


@pytest.mark.parametrize(
    "text",
    [
        "API_KEY=your_api_key_here",
        "API_KEY=<paste it here> DB_PASS=$DB_PASS TOKEN=${CI_TOKEN} SECRET=%APP_SECRET%",
        "token: ${{ secrets.DEPLOY }}",
        "API_KEY=sk-... or PASSWORD=******** or TOKEN=xxxxxxxx",
        "DB_PASS=\nDB_HOST=localhost",
        "Password: [Your Password]",
        'password = request.form["password"]',
        'password = input("Password: ") or ask("Again")',
        "connect(password=entered, api_key=config.openai)",
        "self.password = raw",
        "const token = await login();",
        "def log_in(password: str, api_key: SecretStr | None = None):",
        "if password==confirmation:\n    return",
        "if not password:\n    raise",
        "headers = {'Authorization': 'Bearer ' + load('x')}",
        'lockout_key = f"lockout:{username}"',
        'cache_key = "a81f03bc77d2e9a4"; STORAGE_KEY = "todo_items"',
        'required = ("API_KEY", "DB_HOST")',
        '{"password": "Must have eight characters"}',
        "KEY_FILE=id_ed25519 PWD=/home/ada/src",
        "Use the --password flag, or pass --token TOKEN.",
        "- **Unique Passwords**: 1Password can generate them",
        "The secret: patience. Consistency is key: practise daily.",
        "Password: stored in the safe",
        "Authorization: granted by the board",
        "secret_santa_gift_exchange_list_2025 and re_compile_all_the_patterns_v2",
    ],
)
def test_placeholders_variables_and_prose_stay(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "told",
    [
        "my wifi password is Heron52moss",
        "my wifi password is x7Kp2mQ9vL4nR8sT",
        "the wifi password: Tr0ub4dor&3",
    ],
)
def test_a_password_told_in_prose_is_remembered(make_agent, told):
    agent = make_agent(ScriptedModel(f"Got it: {told}"))
    agent.chat(f"Remember that {told}")
    assert [note.text for note in agent.memory.notes()] == [told]


@pytest.mark.parametrize(
    "form",
    [
        "The NAS is slow, the admin password is § and I can't remember why.",
        "I changed my password to §.",
        "The password for the attic router was §, I think",
        "Log in with password § please",
        "I use § as my email password",
        "my pw's §",
        "Wifi password - §",
        "Das WLAN-Passwort lautet §.",
        "我的密码是§，怎么连不上？",
    ],
)
@pytest.mark.parametrize("secret", ["otter77", "Gl@cier", "kPzwQmTrvXb", "blue-otter-jam-pot"])
def test_a_password_told_in_passing_goes(form, secret):
    assert redact(form.replace("§", secret)) == form.replace("§", REDACTED)


@pytest.mark.parametrize(
    "text",
    [
        "My password is case-sensitive, and the password was base64-encoded.",
        "The password is stored in 1Password, and the password hash is argon2id.",
        "Send the password to ada@example.org",
        "My locker code is 7719 and the ferry code is QX-4471.",
        "Remember these:\n- bins on Monday\n- the wifi password is otter77",
        "The wifi password is otter77. Please remember that.",
        "First build to pass: 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "The cache key: 2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae",
        "session = 1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed",
        "UPLOAD_KEY=scans/2026/1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed",
        'blob_key: "9fceb02d0ae598e95dc970b74767f19372d61af8.tar.gz"',
        "API_KEY=REPLACE_WITH_KEY_123 PRIVATE_KEY=C:\\keys\\site1.pem, see password docs/v2.md",
        "fw_update_for_RouterX7v2_rollout and sk_export_daily_FY24q1b_report",
        "Use xoxb-your-bot-token, ghp_xxxxxxxxxxxxxxxxxxxxxxxx or sk-ant-api03-PASTE-KEY-HERE",
    ],
)
def test_ids_names_placeholders_and_what_is_to_be_remembered_stay(text):
    assert redact(text) == text


def test_a_plain_word_goes_only_as_ones_own_password():
    assert (
        redact("My work password is marmalade, sadly") == f"My work password is {REDACTED}, sadly"
    )
    for text in ("My password is incorrect.", "My password is missing", "A password is essential."):
        assert redact(text) == text


@pytest.mark.parametrize("escape", ["\x1b", "\\u001b"])
def test_colours_hide_no_secret(escape):
    assert redact(f"{escape}[1mDB_PASS{escape}[0m={escape}[32mtulips") == f"DB_PASS={REDACTED}"
    assert redact(f"Got {escape}[33;1m{KEY}{escape}[m") == f"Got {REDACTED}"
    assert redact(f"{escape}[31mFailed") == f"{escape}[31mFailed"


def test_a_named_password_reaches_no_file(make_agent, root):
    make_agent().chat("Mail fails after export SMTP_PASS=Heron52moss, any idea why?")
    assert f"SMTP_PASS={REDACTED}, any" in (root / "sessions/main/chat.md").read_text()


def test_a_json_value_is_judged_by_its_key():
    def call(secret):
        env = [{"name": "DB_PASS", "value": secret}, {"name": "DB_HOST", "value": "db"}]
        headers = {"Authorization": f"Token {secret}"}
        return {"password": secret, "headers": headers, "env": env, "key": "colour"}

    assert Redactor().json(call("Heron52moss")) == call(REDACTED)
