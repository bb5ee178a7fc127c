import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factory.memory.redaction.secrets import REDACTED, redact


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("use {} here", "ghp_" + "a1B2" * 9),
        ("use {} here", "sk-ant-api03-" + "x7" * 20),
        ("use {} here", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("use {} here", "eyJhbGciOi" + "JIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl"),
        ("use {} here", "wJ4lrXUt9nFEM3I/K7MDeNG/bPx2RfiCY8zEXa1KEy"),
        ("{}", "-----BEGIN RSA PRIVATE " + "KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----"),
        ("export DB_PASSWORD={}", "swordfish"),
        ('{{"api_key": "{}"}}', "0123456789abcdef"),
        ("curl -H 'Authorization: Bearer {}' localhost", "abc123def456"),
        ("curl -u ann:{} localhost", "swordfish"),
        ("postgres://ann:{}@localhost/db", "swordfish"),
        ("deploy --token {} now", "abcdefghijkl"),
        ("The password is {}.", "hunter22"),
        ("The token for staging is `{}`.", "9f8e7d6c5b4a"),
        ("my api key is {}", "9f8e7d6c5b4a"),
        ("password: {}", "swordfish"),
        ("export DB_PASS={}", "swordfish"),
        ('SMTP_PASS="{}" make mail', "swordfish"),
        ("DBPASS={}; run", "swordfish"),
        ("ROOT_PW={}", "swordfish"),
        ("MYSQL_PWD={}", "swordfish"),
        ("pass={}", "swordfish"),
        ("  db_pass: {}", "swordfish"),
        ('{{"pass": "{}"}}', "swordfish"),
        ("dbPass = '{}'", "swordfish"),
        ("redis-cli -h db -a {} ping", "swordfish"),
        ("redis-cli -a '{}' ping", "swordfish"),
        ("redis-cli --pass {}", "swordfish"),
        ("redis-cli AUTH {}", "swordfish"),
        ("mysql -u root -p'{}' db", "swordfish"),
        ("mariadb-dump -p{} db", "swordfish"),
        ("mongosh -u ann -p {}", "swordfish"),
        ("docker login -u ann -p {} hub", "swordfish"),
        ("sqlcmd -S db -P {}", "swordfish"),
        ("ldapsearch -x -w {}", "swordfish"),
        ('sshpass -p "{}" ssh h', "swordfish"),
        ("smbclient //h/s -U ann%{}", "swordfish"),
        ("curl -su ann:{} localhost", "swordfish"),
        ("keytool -storepass {}", "swordfish"),
        ("openssl rsa -passin pass:{}", "swordfish"),
        ("htpasswd -b users ann {}", "swordfish"),
        ("unzip -P {} a.zip", "swordfish"),
        ("requirepass {}", "swordfish"),
        ("user: ann, pass: {}", "plumTree77"),
        ("DB_PASS_PROD={}", "plumTree77"),
        ("DB_PASS={}", "plum.tree"),
    ],
)
def test_a_secret_is_replaced_and_its_surroundings_stay(around, secret):
    assert redact(around.format(secret)) == around.format(REDACTED)


@pytest.mark.parametrize(
    "text",
    [
        "The token is attached to the project.",
        "export API_TOKEN=$(cat .token)",
        "The token is in PROJECT_API_TOKEN, or config/token.json.",
        "error: missing token: see docs/auth.md",
        "def login(password: str, token: Token)",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "packages/coding-agent/src/theme/UserMessageSelector2Component",
        "KeyError: 'name'",
        "tests pass: 12",
        "Run it with --pass to go on, or start mongo and then mkdir -p build.",
        "pass=12 fail=0",
        "--- PASS: TestUtf8Names",
        "the checks pass: python3.11 too",
        "PWD=/a/path OLDPWD=/b",
        "bypass=always first_pass=True PASS_RATE=0.95",
        "DB_PASS=$SECRET_FROM_VAULT",
        'redis-cli -a "$REDIS_PASS" -p 6379',
        "mysql -p shop",
        "docker run -p 8080:80 web",
        "mkdir -p build && ls -a build",
        "redis-cli ping && ls -a build",
        "ffmpeg -pass 1 -i a.mp4",
    ],
)
def test_talk_of_secrets_hashes_and_paths_stay(text):
    assert redact(text) == text


LABELLED = [
    "<password>{}</password>",
    '<add key="DbPassword" value="{}"/>',
    "<key>api_token</key>\n<string>{}</string>",
    "- name: DB_PASSWORD\n  value: {}",
    '{{"name": "API_TOKEN", "value": "{}"}}',
    "password: >-\n  {}",
    "DB_PASSWORD        = {}",
    "**Password:** {}",
    "| API key | `{}` |",
    "os.environ['API_TOKEN'] = '{}'",
    "os.getenv('DB_PASSWORD', '{}')",
    'const secret = process.env.SECRET ?? "{}";',
    'password: str = "{}"',
    'conn.setPassword("{}");',
    "define('DB_PASSWORD', '{}');",
    "ENV API_TOKEN {}",
    "aws configure set aws_secret_access_key {}",
    "machine example.test login ann password {}",
    "CREATE USER ann IDENTIFIED BY '{}';",
    "ALTER ROLE ann WITH PASSWORD '{}';",
    "mysql \\\n -h db \\\n -u ann \\\n -D shop \\\n -p{}",
]
SECRETS = st.from_regex(r"[A-Z][a-z]{2,6}[0-9]{1,3}[,!#&]?[A-Z][a-z]{3,9}", fullmatch=True)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(LABELLED), SECRETS.filter(lambda secret: len(secret) >= 8), st.integers(0, 5))
def test_a_value_under_a_secrets_name_is_replaced_in_any_syntax_and_on_any_line(form, secret, lines):
    around = "plain words\n" * lines + form + "\nplain words" * lines
    assert redact(around.format(secret)) == around.format(REDACTED)


@pytest.mark.parametrize("form", [form for form in LABELLED[:4] if "token" not in form] + LABELLED[-3:-1])
def test_a_password_of_plain_letters_is_replaced_where_the_syntax_gives_it_away(form):
    assert redact(form.format("swordfish")) == form.format(REDACTED)


@pytest.mark.parametrize(
    "text",
    [
        "InputTokens int64",
        "the password field, sha256 hashed",
        "token (see auth2.md)",
        '"password" is wrong, "x" is not',
    ],
)
def test_what_merely_follows_a_secrets_name_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "form",
    [
        "INSERT INTO users (name, password) VALUES ('ann', '{}')",
        "| user | password |\n|---|---|\n| ann | {} |",
        "## Password\n\n{}",
        "echo {} | docker login --password-stdin",
    ],
)
def test_a_password_that_stands_apart_from_its_name_is_replaced(form):
    assert redact(form.format("plumTree77")) == form.format(REDACTED)


PAIRED = [
    'requests.get(url, auth=("bob", "{}"))',
    "session.auth = (user, '{}')",
    'python3 -c "get(url, auth=(\\"bob\\", \\"{}\\"))"',
    'auth=(\n    "bob",\n    "{}",\n)',
    'HTTPBasicAuth("bob", "{}")',
    'req.SetBasicAuth("bob", "{}")',
    'Credentials.basic("bob", "{}")',
    'new NetworkCredential("bob", "{}", "corp")',
    'smtp.login("bob@example.test", "{}")',
    'DriverManager.getConnection(url, "bob", "{}")',
    'mysqli_connect("db", "bob", "{}", "shop")',
    "new PDO($dsn, 'bob', '{}');",
    "http -a bob:{} localhost/orders",
    "BASIC_AUTH=bob:{}",
    "echo 'bob:{}' | sudo chpasswd",
]
PERHAPS_PAIRED = [
    '{{"auth": ["bob", "{}"]}}',
    'await signIn("bob", "{}")',
    'pymysql.connect("db", "bob", "{}")',
    'auth: "bob:{}"',
    'btoa("bob:{}")',
    "echo -n bob:{} | base64",
    "Log in as bob / {}.",
    "The credentials are `bob`/`{}`",
]


@pytest.mark.parametrize(
    ("form", "secret"),
    [*((form, "swordfish") for form in PAIRED), *((form, "hunter2") for form in (*PAIRED, *PERHAPS_PAIRED))],
)
def test_a_password_that_only_follows_a_users_name_is_replaced(form, secret):
    assert redact(form.format(secret)) == form.format(REDACTED)


@pytest.mark.parametrize(
    "text",
    [
        "auth=(user, password)",
        'auth=("bob", "<password>")',
        'auth=("bob", os.environ["WORD"])',
        'auth: ["basic", "oauth2"]',
        'requireAuth("admin", "editor")',
        'authors = ("ann", "bob2000")',
        'socket.connect(("db", 5432))',
        "http -a bob:$WORD localhost",
        "auth: localhost:8080",
        "login: src/oauth2/page.tsx",
        "auth: https://id.example.test/v2",
    ],
)
def test_other_pairs_stay(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "key",
    [
        "dop_v1_" + "20ddd68cb56df2666303abc230493aed7e0184ba780f1c9e5b7a4d3c2e1f0a9b",
        "glrt-" + "iKaRbeFSHG7sbLuJT4qi",
        "lin_api_" + "v585o2t7tnax14jjt4yhqdfz9ywy2frvbv2zzh39",
    ],
    ids=lambda key: key[:4],
)
def test_a_services_key_is_replaced_with_no_label_wherever_it_stands(key):
    around = "Zoë says " * 100 + "use {0} here, " + "and so on " * 100 + "or {0}"
    assert redact(around.format(key)) == around.format(REDACTED)
