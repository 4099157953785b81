"""Ways in which a secret is written, and generated values to put into them."""

import random
import string
from collections.abc import Iterator

ALPHANUMERIC = string.ascii_letters + string.digits
KEYS = [
    (ALPHANUMERIC, 16),
    (ALPHANUMERIC, 40),
    ("0123456789abcdef", 32),
    (ALPHANUMERIC + "-_", 43),
]
BASE64 = [(ALPHANUMERIC + "+/", 44), (ALPHANUMERIC + "+/", 344)]
PASSWORDS = [
    (ALPHANUMERIC, 12),
    (ALPHANUMERIC + "!@#$%^&*", 16),
    (ALPHANUMERIC + "!@#$%^&*()-_=+/?.,:;<>[]{}~|", 20),
]

_KEY_FORMS = [
    "API_KEY=§",
    "export AZURE_OPENAI_KEY=§ && ./run",
    "GITHUB_TOKEN_PROD=§",
    'os.environ["X_API_KEY"] = "§"',
    'os.getenv("SERVICE_TOKEN", "§")',
    'api_key: str = "§"',
    'api_key: Optional[str] = "§"',
    "client = Client(api_key='§', timeout=3)",
    'Client(api_key=SecretStr("§"))',
    'const stripeKey = "§";',
    'apiKey := "§"',
    "'client_secret' => '§',",
    '{"access_token":"§","expires_in":3600}',
    '"{\\"apiKey\\": \\"§\\"}"',
    "auth:\n  token: §\n  retries: 3",
    "**API key:** §",
    "- **Access token**: `§`",
    "| API key | § |",
    "API key:\n§",
    "Here is the token:\n\n```\n§\n```",
    "api_key = “§”",
    "My API key is §.",
    "deploy --api-key=§ --verbose",
    "ENV SERVICE_API_KEY §",
    '#define API_KEY "§"',
    '$env:API_TOKEN = "§"',
    "//registry.example/:_authToken=§",
    "authorization: bearer §",
    "Authorization: Token §",
    'headers = {"Authorization": "Bearer §"}',
    "curl -H 'X-Api-Key: §' https://example.org",
    "Ocp-Apim-Subscription-Key: §",
    "Cookie: theme=dark; sessionid=§",
    "https://example.org/v1?q=tide&api_key=§&page=2",
    "https://§@git.example/repo.git",
    '<add key="ApiKey" value="§" />',
    "API_KEYS=§,§",
    '{"api_keys": ["§", "§"]}',
    "api_keys:\n  - '§'\n  - '§'",
    'api_key = (\n    "§"\n    "§"\n)',
]
_BASE64_FORMS = [
    "AccountName=ada;AccountKey=§==;EndpointSuffix=example.org",
    "Authorization: Basic §=",
    "aws_secret_access_key = §",
    "deploy --api-key § --verbose",
]
_PASSWORD_FORMS = [
    "DB_PASSWORD=§",
    "DB_PASS=§\nDB_HOST=localhost",
    "Mail fails after export SMTP_PASS=§, any idea why?",
    "PGPASSWORD=§ psql -h db",
    "docker run -e MYSQL_ROOT_PASSWORD='§' mysql",
    "SECRET_KEY = '§'",
    "SECRET_KEY = §",
    "database:\n  password: §",
    "spring.datasource.password=§",
    '{"user": "ada", "password": "§"}',
    "- name: DB_PASSWORD\n  value: §",
    "define('DB_PASSWORD', '§');",
    "<password>§</password>",
    "**Password:** §",
    "Server=db;User Id=ada;Password=§;Encrypt=true",
    "postgresql://ada:§@db.example:5432/shop",
    "redis://:§@localhost",
    "backup --password '§'",
    "curl -u ada:§ https://example.org",
    "mysql -u root -p'§' shop",
    'docker login -u ada -p "§"',
    "CREATE USER ada WITH PASSWORD '§';",
    'requests.get(url, auth=("ada", "§"))',
    "machine example.org login ada password x§",
    'conn.setPassword("§")',
    "port 6379\nrequirepass x§",
]
_PREFIXES = "ntn_ lin_api_ dckr_pat_ sbp_ hvs. sk-proj- ghp_ glpat- xoxb- figd_"

FORMS = {
    **dict.fromkeys(_KEY_FORMS, KEYS),
    **dict.fromkeys(_BASE64_FORMS, BASE64),
    **dict.fromkeys(_PASSWORD_FORMS, PASSWORDS),
    **{f"Why is {prefix}§ refused?": KEYS[1:3] for prefix in _PREFIXES.split()},
}


def examples(form: str, count: int, seed: int = 0) -> Iterator[tuple[str, str]]:
    """Texts in this form, each with the secret in it."""
    chance = random.Random(f"{seed} {form}")
    for n in range(count):
        alphabet, length = FORMS[form][n % len(FORMS[form])]
        secret = "".join(chance.choices(alphabet, k=length))
        yield form.replace("§", secret), secret


def leaks(secret: str, stored: str) -> bool:
    """Whether any six characters in a row of the secret are left."""
    return any(secret[n : n + 6] in stored for n in range(len(secret) - 5))
