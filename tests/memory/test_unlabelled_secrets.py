"""Secrets that only their place or their look gives away."""

import pytest

from factory.memory.redaction.secrets import REDACTED, redact

FORMS = [
    "always log in to the wiki with pw {}",
    "Sign in to the wiki as ann using {}.",
    "authenticate with {}, then go on",
    "the passcode is {}",
    "echo {} | sudo -S true",
    "echo '{}' | sudo -u root -kS make install",
    "printf '%s\\n' {} | kinit ann",
    "echo -n {} | gh auth login --with-token",
    "echo {} | gpg --batch --passphrase-fd 0 -d a.gpg",
    'sudo -S true <<< "{}"',
    "db.example.test:5432:shop:app:{}",
    "echo '*:*:*:app:{}' >> ~/.pgpass",
    "JWT_SIGNING={}",
    'A=1\nexport WAREHOUSE="{}"\nB=2',
    "export DB_PASSWORD={}",
]


@pytest.mark.parametrize("form", FORMS)
def test_a_secret_is_replaced_once_however_often_the_text_is_redacted(form):
    once = redact(form.format("Maple41zz"))
    assert once == form.format(REDACTED) == redact(once)


@pytest.mark.parametrize("form", ["echo {} | sudo -S true", "localhost:5432:*:app:{}"])
def test_a_plain_word_is_replaced_where_only_a_password_can_stand(form):
    assert redact(form.format("swordfish")) == form.format(REDACTED)


@pytest.mark.parametrize(
    "text",
    [
        "echo hello | sudo tee /etc/motd",
        'echo "$WORD" | sudo -S true',
        "echo hello | sort -S 1G",
        "log in with OAuth2Client",
        "Log in first. Then open Report2024Final.",
        "notes.md:1204:todo:ann:later",
        "at 2024:10:12:30:45",
        "LANG=en_US.UTF-8 MODEL=Qwen2Coder GOARCH=riscv64gc JWT_ALGORITHM=EdDSA448x",
    ],
)
def test_what_only_resembles_one_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize("form", ["Log in with the password {}.", "the admin password is {}, fyi"])
def test_a_plain_word_is_a_password_where_a_sentence_gives_it_as_one(form):
    assert redact(form.format("marmalade")) == form.format(REDACTED)
    assert redact("If the password is rejected, ask with the password dialog open.").count(REDACTED) == 0


def test_a_comma_ends_a_value_only_before_another_assignment():
    assert redact("DB_PASSWORD=Maple41zz,Birch77 x") == f"DB_PASSWORD={REDACTED} x"
    assert redact("WAREHOUSE=Maple41zz,PORT=80") == f"WAREHOUSE={REDACTED},PORT=80"
