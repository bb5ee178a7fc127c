"""Passwords with no label, which only their place after a user's name gives away: `auth=("bob", "hunter2")`."""

import re
from collections.abc import Iterator

# One of these is in each line that the patterns can match.
PAIR_HINTS = (
    *("auth", "cred", "basic", "login", "log in", "signin", "sign_in", "connect(", "connection(", "pdo(", "mysqli("),
    *("btoa(", "base64", "chpasswd", " -a "),
)
_SIGN_IN = r"auth|authenticate|credentials?|creds|log ?in|sign_?in"
_ARGUMENT = r"""\s*(?:[bru]?\\?["'][^"'\n]{1,200}["']|[$\w.]{1,60})\s*,"""
_QUOTED = r"""\s*[bru]?\\?(?P<quote>["'])(?P<value>(?:(?!(?P=quote))[^\n\\]){1,200})\\?(?P=quote)"""
_USER_AND = r"[\w.@-]{1,80}:(?P<value>[^\s\"'`\\|]{1,200})"

# Where nothing but a password can stand.
_CERTAIN = re.compile(
    rf"""(?ix)(?:(?:(?<![a-z])auth|credentials|creds)\\?["']?\ ?[:=]\ ?\(
    |(?:(?:basic|digest|ntlm|proxy)_?auth|(?:network|password|plain)credentials?|\.basic|\blogin)\(
    |(?:getConnection|\bPDO|\bmysqli?(?:_connect)?)\({_ARGUMENT}){_ARGUMENT}{_QUOTED}"""
)
_CERTAIN_JOINED = re.compile(
    rf"""(?ix)(?:\b(?:https?|xh)\ (?:[^\n|;]{{0,200}}\ )?(?:-a|--auth)[\ =]|basic_?auth\\?["']?\ ?[:=(]\ ?
    |\becho\ (?:-n\ )?(?=[^\n|]{{1,200}}\|\ ?(?:sudo\ )?chpasswd))\\?["']?{_USER_AND}"""
)
# Where a role, a scope or a port may stand too, so the value must look made up.
_POSSIBLE = [
    re.compile(
        rf"""(?i)(?:{_SIGN_IN})(?:With\w{{1,30}}|_?(?:user|as))?\\?["']?(?: ?[:=] ?)?[(\[]{_ARGUMENT}{_QUOTED}"""
    ),
    re.compile(rf"(?i)connect(?:ion)?\({_ARGUMENT}{_ARGUMENT}{_QUOTED}"),
    re.compile(
        rf"""(?ix)(?:(?:{_SIGN_IN})\\?["']?\ ?[:=\ ]\ ?|(?:btoa|base64\.b64encode)\(b?
        |\b(?:echo|printf)\ (?:-n\ )?(?=[^\n|]{{1,200}}\|\ ?base64))\\?["']?{_USER_AND}"""
    ),
    re.compile(
        r"(?i)\b(?:log ?in (?:as|with)|(?:login|credentials|creds)(?::| is| are)) "
        r"`?[\w.@-]{1,80}`? ?[/:] ?`?(?P<value>[^\s\"'`\\/]{1,200})(?![^\s\"'`])"
    ),
]
_STANDS_FOR_ONE = re.compile(r"(?i)[$<{%\[/]|(?:pass(?:word)?|\W+)$|[\w-]+\.[a-z]{2,4}$|(?:oauth|sha|base|utf-?)\d+$")


def paired_in(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each. One may be found twice."""
    lower = text.lower()
    for pattern in (_CERTAIN, _CERTAIN_JOINED, *_POSSIBLE) if any(hint in lower for hint in PAIR_HINTS) else ():
        for found in pattern.finditer(text):
            value = found["value"] if "quote" in pattern.groupindex else found["value"].rstrip(".,;)")
            if value and not _STANDS_FOR_ONE.match(value) and (pattern not in _POSSIBLE or _looks_made_up(value)):
                yield found.start("value"), found.start("value") + len(value)


def _looks_made_up(value: str) -> bool:
    return len(value) >= 6 and " " not in value and any(map(str.isdigit, value)) and any(map(str.isalpha, value))
