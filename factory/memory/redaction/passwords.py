"""Passwords that only a short name such as `DB_PASS`, or a client's own flag, gives away."""

import re
from collections.abc import Iterator

from factory.memory.words import STOP_WORDS

_VALUE = r"""\\?(?P<value>"[^"\n]{1,200}"|'[^'\n]{1,200}'|[^\s"'`\\]{1,200})"""
_ARGUMENTS = r"(?:(?! and | then )[^\n|;&`]|(?<=\\)\n){0,300}?"
# Programs, and what stands just before the password among their arguments.
_FLAGS = {
    r"(?:redis|valkey|keydb)-(?:cli|benchmark)": r"-a +|(?i:auth) +(?:[\w-]+ +(?=[^\s|;&]+$))?",
    r"mysql\w*|mariadb[\w-]*|7za?|(?:un)?rar": r"-p",
    r"mongo\w*|cqlsh|cypher-shell|rabbitmqadmin|vncserver": r"-p *",
    r"(?:docker|podman|buildah|skopeo|oras|registry|az|oc|cf) login": r"-p[ =]*",
    r"sqlcmd|bcp|[ot]sql|ipmitool|mosquitto_\w+|(?:un)?zip": r"-P *",
    r"ldap(?:search|add|modify|delete|whoami|passwd)": r"-w *",
    r"smbclient|rpcclient": r"-U *[\w.\\/-]+%",
    r"lftp": r"-u *[\w.@-]+,",
    r"curl": r"(?:-[a-zA-Z]{0,6}[uU] *|--proxy-user[ =])[\w.@-]{0,80}:",
    r"openssl": r"-k +|-pass(?:in|out|word)? +pass:",
    r"sqlplus|expdp|impdp": r"\w+/",
    r"htpasswd(?= +-\w*b)": r"(?:[^\s-]\S* +){1,2}(?=[^\s|;&]+ *(?:$|[|;&]))",
}
# One of these is in the name of each of those programs.
CLIENT_HINTS = (
    *("-cli ", "-benchmark", "sql", "mariadb", "7z", "rar ", "mongo", "cypher-", "rabbitmq", "vncs", " login", "bcp "),
    *("ipmi", "mosquitto", "zip ", "ldap", "smbc", "rpcc", "lftp", "curl", "openssl", "pdp "),
)
_CLIENT = re.compile(rf"\b(?:{'|'.join(_FLAGS)}) ")
_BY_CLIENT = [
    re.compile(rf"(?m)\b(?:{programs})(?= ){_ARGUMENTS} (?:{flag})(?!-){_VALUE}") for programs, flag in _FLAGS.items()
]
_BY_OPTION = re.compile(
    r"(?<![\w-])(?:sshpass +-p *|(?:requirepass|masterauth|rootpw|bindpw) +|REDISCLI_AUTH="
    r"|--?(?:(?:[a-z]{1,12}-){0,3}(?:pw|pwd)|(?:(?:db|user|admin|smtp|proxy|key|store|require)-?)?pass|password) +)"
    rf"(?!-|pass:|env:|file:|stdin\b){_VALUE}"
)
_BY_NAME = re.compile(
    r"(?i)(?<![\w.-])(?P<name>[\w.-]{0,40}?(?:pass(?:code)?|pwd?|pswd?))(?P<suffix>\d{1,2}|_\w{1,20})?"
    rf"""\\?(?P<sign>["']?[ \t]{{0,3}}(?:=>|:=|[:=](?![:=]))[ \t]{{0,3}}){_VALUE}"""
)
_OTHER_WORD = re.compile(r"(?i)(?:by|com|sur|tres|over|under|low|high|band|multi|ask|proxy_)pass$")
_NO_PASSWORD = re.compile(
    r"""(?ix)\$[{(]|(?-i:\$[A-Z_]+$|\$[a-z_]+$)|[<{\[]|\.{0,2}/|~/|[a-z]:[\\/]?$|[\w.]+[(\[]
    |(?:true|false|yes|no|on|off|none|null|nil|str|string|\d{1,3}(?:[./]\d+)?%?|\W*)$"""
)
# What follows a flag that is only being talked about.
_PROSE = STOP_WORDS | {"flag", "option", "argument"}
_LOGIN = re.compile(r"(?i)^\W*$|\b(?:user(?:name)?|login)\b")


def passwords_in(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each password in a text. One may be found twice."""
    found = [match for pattern in _BY_CLIENT for match in pattern.finditer(text)] if _CLIENT.search(text) else []
    lower = text.lower()
    if any(hint in lower for hint in ("pass", "pw", "psw", "auth")):
        found += [*_BY_OPTION.finditer(text), *filter(_names_a_password, _BY_NAME.finditer(text))]
    for match in found:
        raw = match["value"]
        quoted = raw[0] in "\"'"
        value = raw[1:-1].rstrip("\\") if quoted else raw.rstrip(",;)")
        if value not in _PROSE and not _NO_PASSWORD.match(value):
            start = match.start("value") + (1 if quoted else 0)
            yield start, start + len(value)


def _names_a_password(match: re.Match[str]) -> bool:
    name, sign, value = match["name"], match["sign"], match["value"]
    if _OTHER_WORD.search(name):
        return False
    mixed = len(value) >= 6 and any(c.isdigit() for c in value) and any(c.isalpha() for c in value)
    if match["suffix"] and not match["suffix"].isdigit():
        return mixed
    if name.lower() == "pass" and sign.strip() == ":":
        # Not "the tests pass: ...", nor a test runner's "PASS: ...".
        before = match.string[max(0, match.start() - 80) : match.start()].rpartition("\n")[2]
        return name != "PASS" and (mixed or value[0] in "\"'") and bool(_LOGIN.search(before))
    is_setting = "_" in name and (name.isupper() or ":" in sign)
    return sign == "=" or value[0] in "\"'" or mixed or is_setting
