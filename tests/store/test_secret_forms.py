"""Values of several words or pieces, what only looks like a secret, and bare repeats of one."""

import re

import pytest

from context_agent import ScriptedModel, SessionMemory, ToolCall
from context_agent.store.secrets.redaction import REDACTED, Redactor, redact

ONE, TWO = "Zq8vT3mXp9Lw2Rk7", "Aq8vT3mXp9Lw2Rk8"


def files_with(root, text):
    return [
        path for path in root.rglob("*") if path.is_file() and text.encode() in path.read_bytes()
    ]


@pytest.mark.parametrize(
    "marked",
    [
        "password: «correct horse battery staple»",
        "db:\n  password: «Blue Horse 42x!»  # rotate in May\n  port: 5432",
        "**Password:** «Blue Horse 42x!» (expires soon)",
        "Password: «Heron52moss» and the user is ada",
        "DB_PASSWORD=«correct horse battery staple»\nDB_HOST=localhost",
        "export JWT_SECRET=«the cat sat on the mat»",
        "[db]\npassphrase = «purple monkey dishwasher»",
        "user = ada\npassword = «swordfish»",
        'password = "«Correct horse battery staple»"',
        'password = "«Blue Horse 42x!»"',
        "password: «correct horse battery»",
        "DB_PASSWORD=«42x Blue Horse»",
        'password = "«Sup3rSecret»"',
        f"TOKENS=«{ONE},{TWO}»",
        f"API_KEYS=«{ONE} {TWO}»",
        f'apiKeys := []string{{"«{ONE}»"}}',
        f'API_KEYS = List.of("«{ONE}»", "«{TWO}»");',
        f'{{"api_keys": {{"main": "«{ONE}»", "spare": "«{TWO}»"}}}}',
        "PGPASSWORD=«x7Kq2mVz» psql shop",
        "PGPASSWORD=«tulips» psql -h db",
        f"API_KEYS=«{ONE},{TWO}»",
        f"api_keys: «{ONE}, {TWO}»",
        f'{{"api_keys": ["«{ONE}»"], "names": ["main"]}}',
        f'API_KEYS = ["«{ONE}»", "«{TWO}»"]',
        f"API_KEYS: list[str] = [\n    '«{ONE}»',  # old\n    '«{TWO}»',\n]",
        f'ACCESS_TOKENS = {{"«{ONE}»", "«{TWO}»"}}',
        f"api_keys:\n  - «{ONE}»\n  - «{TWO}»\nport: 80",
        f"api_keys: [«{ONE}», «{TWO}»]",
        'passwords = ("«hunter2»", "«tulips»")',
        f'conn.setPassword("«{ONE}»")',
        "user.set_password('«tulips»')",
        f'Client.builder().apiKey("«{ONE}»").build()',
        f'config.withAccessToken("«{ONE}»");',
        f'keyring.set_password("mail", "ada", "«{ONE}»")',
        f"requirepass «{ONE}»",
        "X-Api-Key: «ZWEibyIYUqSFBYEd»",
        "port 6379\nrequirepass «hunter2»\n",
        f"masterauth «{ONE}»",
        f"  auth_pass «{ONE}»",
        f"login ada\npassword «{ONE}»",
        "CONFIG SET requirepass «tulips»",
        "redis-server --requirepass «hunter2»",
        f'api_key = ("«{ONE}»")',
        f'api_key = (\n    "«{ONE}»"\n    "«{TWO}»"\n)',
        f'api_key = ("«{ONE}»"\n           "«ab»")',
        f'Client(api_key="«{ONE}»"\n       "«{TWO}»", name="x")',
        f'Client("«sk-{ONE}{ONE}»"\n       "«{TWO}»")',
        f"const apiKey = '«{ONE}»' +\n  '«{TWO}»';",
        f'{{\n  "password": "«{ONE}»"\n  "user": "ada"\n}}',
        'tokens = ["a", "DB_PASS=«tulips»", "b"]',
        f"user: ada pass: «{ONE[:10]}»",
        '[{"name":"SMTP_PASS","value":"«tulips42»"},{"name":"PORT","value":"25"}]',
        r'"{\"Key\":\"db_password\",\"Value\":\"«tulips42»\"}"',
        "site,login,password,note\r\nshop,ida,«k9!Lmq2»,old\r\nmail,ida,«tulips»\r\n\r\nA, b, see",
        'Here you are: "Title","Password"\n"Gym, north","«a,b;c9X»"\n"Pool",""',
        "password;user\n«Heron52moss»;ida",
        f"service\tapi_key\nmaps\t«{ONE}»\nmail\tnot needed",
        "| App | **Password** |\n|:--|--:|\n| NAS | `«Heron52moss»` |\n| TV | same as the NAS |",
        " id | user | passwd\n----+------+-------\n  1 | ida  | «Heron52moss»\n(1 row)",
        "+----+------+\n| id | pwd  |\n+----+------+\n| 1  | «k9!L» |\n+----+------+",
        r'{"file": "user,password,site\nida,«Heron52moss»,shop\n"}',
    ],
)
def test_all_of_a_value_goes_and_nothing_else(marked):
    stored = redact(re.sub("[«»]", "", marked))
    assert stored == re.sub("«.*?»", REDACTED, marked) == redact(stored)


@pytest.mark.parametrize(
    "text",
    [
        "token = tokens[i+1]",
        "token = self.tokens[pos+1].text",
        "token = ring[(n+1)%size]",
        "password = d[k]",
        "password: z.string().min(8)",
        "password: t('login.hint'),",
        "password: v.pipe(v.string(), v.minLength(8))",
        "password = hashed",
        "password = digest",
        "api_key: SecretStr",
        "private_key: Ed25519PrivateKey | None",
        'token = f"image-{uuid.uuid4().hex}"',
        'headers["Authorization"] = "Bearer {}".format(access_token)',
        "r'CurrentPass|CurrentX|CurrentY|'",
        "password = first if ok else second",
        "password = salt + pepper",
        "password: str = None",
        "  password: hashed\n}",
        'errors.password = "Too short"',
        'errors.password = "mismatch"',
        "form_errors['password'] = 'needs digits'",
        '{"password": "Too short"}',
        "Password: incorrect",
        "Password: expired",
        "API key: invalid",
        "Password: minimum 8 characters",
        "    password: Used to log in.",
        "Remember my boarding pass: LH1234-22A",
        "My ski pass: ZM2291-7B",
        'tokens = ["hello", "<|endoftext|>"]',
        'keys = ["a81f03bc77d2e9a4"]',
        "secrets:\n  - db_root\n  - smtp-login",
        "secrets: inherit",
        "run --secrets HF_TOKEN",
        "api_keys = [primary, fallback]",
        "passwords = load(path)",
        "Password:\n- Twelve\n- Unique",
        'get_secret("prod/db-main")',
        'getpass("Passphrase please")',
        'questionary.password("Unlock")',
        "setPassword(event.target.value)",
        "password reset",
        "bypass validation",
        "db_password VARCHAR(255)",
        "Use OAuth 2.0",
        "connect(\n    password,\n    timeout,\n)",
        "Give a name, password, address\nThen wait, relax, smile",
        "| Method | Password | Token |\n|---|---|---|\n| Basic | required | Bearer |",
        "user,password_changed\nida,2024-05-01",
    ],
)
def test_code_and_remarks_stay(text):
    assert redact(text) == text


def test_a_secret_that_the_turn_repeats_bare_reaches_no_file(make_agent, root):
    def log_in(credential: str) -> str:
        """Log in."""
        return f"{credential} was refused"

    replies = [ToolCall("log_in", {"credential": ONE}), f"Is {ONE} right? Or Blue Horse 42x!"]
    model = ScriptedModel(replies, summaries=f"They tried {ONE}. The credential was refused.")
    agent = make_agent(model, [log_in], keep_recent=0)
    reply = agent.chat(f"API_KEY={ONE}\npassword: Blue Horse 42x!\nWhy does {ONE} fail?")
    agent.chat("!compact")
    agent.close()
    assert reply == replies[1]
    assert files_with(root, ONE) == files_with(root, "Blue Horse") == []
    assert f"They tried {REDACTED}." in (root / "sessions/main/session_summary.md").read_text()


def test_a_note_that_is_saved_before_its_turn_is_recorded_has_no_secret(root):
    with SessionMemory(root) as session:
        session.prepare(f"API_KEY={ONE}")
        session.memory.remember(f"Uses {ONE}")
    assert files_with(root, ONE) == [] != files_with(root, f"Uses {REDACTED}")


@pytest.mark.parametrize(
    ("first", "later", "stored"),
    [
        (f"API_KEYS={ONE},{TWO}", f"Try {TWO}.", f"Try {REDACTED}."),
        ("DB_PASS=hunter2", "hunter2, not hunter25", f"{REDACTED}, not hunter25"),
        ("token = cached_1h_input_total,", "cached_1h_input_total", "cached_1h_input_total"),
        ("DB_PASSWORD=postgres", "Restart postgres.", "Restart postgres."),
    ],
)
def test_a_repeat_goes_unless_it_is_an_ordinary_word(first, later, stored):
    (redactor := Redactor()).text(first)
    assert redactor.text(later) == stored


def test_an_erasure_drops_the_secrets_that_the_process_has_seen(make_agent):
    agent = make_agent()
    agent.chat(f"Ann has API_KEY={ONE}")
    assert agent.memory.store.redact(ONE) == REDACTED
    agent.memory.forget("Ann")
    agent.memory.confirm()
    assert agent.memory.store.redact(ONE) == ONE
