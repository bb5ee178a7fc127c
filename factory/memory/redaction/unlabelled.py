"""Secrets that no password's name introduces: what a program is fed, a credentials file's field, a setting's value."""

import re
from collections.abc import Iterator

# A technical name with a number in it, as in `OAuth2Client`, is not made up.
TECHNICAL = r"(?i:auth[02]|sha-?\d|base(?:32|64)|utf-?\d|ed25519|x509|i18n|e2e|ipv[46]|aes-?\d|[hre]s(?:256|384|512))"

_ARGUMENTS = r"[^\n|;&]{0,200}?"
_READS_A_SECRET = rf"""(?:sudo\ (?:-\S+\ (?:\w+\ )?){{0,4}}?(?:-[a-zA-Z]*S[a-zA-Z]*|--stdin)\b
    |(?:sudo\ )?(?:su|kinit|\w*passwd|cryptsetup|ssh-add|sshpass)(?![\w.-])(?<!chpasswd)
    |{_ARGUMENTS}(?:--[\w-]*(?:pass\w*|token|secret|key)-(?:stdin|fd)\b|--with-(?:token|api-key)\b|-pass\w*\ stdin
    |\ secrets?\ (?:set|put|create)\b)|\w[\w-]*\ (?:auth\ )?login\b)"""
_WORD = r"""\\?(?P<quote>["']?)(?P<value>(?<=["'])[^"'\n]{1,200}?|[^\s"'|;&]{1,200})(?:\\n)?\\?(?P=quote)"""
_FED = {
    "echo ": re.compile(rf"(?x)echo\ (?:-[neE]+\ )?{_WORD}\ ?\|\ ?{_READS_A_SECRET}"),
    "printf ": re.compile(rf"""(?x)printf\ (?:["']?%s(?:\\n)?["']?\ )?{_WORD}\ ?\|\ ?{_READS_A_SECRET}"""),
    "<<<": re.compile(rf"(?xm)(?:^|(?<=[;&`]\ )|(?<=`)){_READS_A_SECRET}{_ARGUMENTS}<<<\ ?{_WORD}"),
}
# These start at a fixed character, which keeps a search of all text fast.
# `.pgpass`: host:port:database:user:password. A line of `grep -n` has the same colons, after a file's name.
_PGPASS = re.compile(r""":(?:[1-9]\d{3,4}|\*):(?:[a-zA-Z_][\w-]*|\*):(?:[a-zA-Z_][\w.@-]*|\*):(?P<value>[^\s"'`]+)""")
_HOST = re.compile(r"""(?:^|[\s"'`])(?![\w.-]*\.(?:py|[jt]sx?|go|rs|md|txt|log|ya?ml|json)$)(?:[\w.-]+|\*)$""")
# `/etc/shadow` and `.htpasswd`.
_CRYPT = re.compile(r":(?P<value>\$(?:[156y]|2[abxy]|apr1|argon2\w*)\$[\w./$=,+]{12,})")
# A comma is part of the value, unless another assignment follows it.
_SETTING = re.compile(
    r"""=(?<=[A-Z\d]=)\\?["']?(?P<value>[^\W_][\w!#%&*@+^-]{7,200}+(?:,[\w!#%&*@+^-]{1,200}+(?!=))*+)(?![^\s"'`\\;,])"""
)
_VARIABLE = re.compile(r"(?<![\w$.-])[A-Z][A-Z\d_]+$")
_CRYPTOGRAPHIC = re.compile(r"JWT|SIGN|HMAC|SALT|PEPPER|CRYPT|CIPHER|(?<![A-Z])(?:AUTH|OTP|TOTP|PIN|PSK)(?![A-Z])")
_PUBLIC = re.compile(
    r"""(?x)(?:ID|NAME|USER|VERSION|TAG|BRANCH|REF|SHA|HASH|COMMIT|MODEL|CLASS|TYPE|MODE|HOST|REGION|DIR|PATH|FILE|ENV
    |TARGET|ARCH|PROFILE|TESTS?|FILTER|FLAGS|ALG\w*|METHOD|PROVIDER|ISSUER|AUDIENCE|TTL|TZ|DATE|TIME)$"""
)


def unlabelled_in(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each. One may be found twice."""
    is_fed = "<<<" in text or "|" in text
    found = [match for hint, pattern in _FED.items() if is_fed and hint in text for match in pattern.finditer(text)]
    found += [match for match in _PGPASS.finditer(text) if _HOST.search(_before(match))]
    found += [*_CRYPT.finditer(text), *filter(_is_secret_setting, _SETTING.finditer(text))]
    for match in found:
        if match.re is _CRYPT or not re.match(r"[$<{%]|(?:y|n|yes|no|pass(?:word)?|\W+)$", match["value"]):
            yield match.span("value")


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - 100) : match.start()]


def _is_secret_setting(match: re.Match[str]) -> bool:
    """No list of secrets' names is complete, so a value that looks made up goes unless its name says what it is."""
    value, name = match["value"], _VARIABLE.search(_before(match))
    if not name or _PUBLIC.search(name[0]) or re.search(TECHNICAL, value):
        return False
    is_mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    has_both_cases = value not in (value.lower(), value.upper())
    return is_mixed and (bool(_CRYPTOGRAPHIC.search(name[0])) or (has_both_cases and not re.search("[_-]", value)))
